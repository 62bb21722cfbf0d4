"""Which of a tuning's choices a GPU gets. tunings.h does the same in C++."""
