"""What a report says, as data: blocks, charts and formatted figures. Writers know these, and no analysis."""
