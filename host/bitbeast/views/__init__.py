"""Things to look at: reports, films, a window, plots and traces."""
