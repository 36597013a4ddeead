"""`validate --run`: run the real libraries, and replace the predictions with their results."""
