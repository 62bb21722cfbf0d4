"""Times a tuning's candidates on a GPU, and fits a table of choices to the timings."""
