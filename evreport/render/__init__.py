"""Results in; charts, pages, JSON, workbooks and terminal text out. Computes no statistic."""
