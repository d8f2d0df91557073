"""What every analysis starts from: each model's performance on all the rows, and in each segment and period."""
