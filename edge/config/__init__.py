"""One typed, frozen model of the settings. The file, the flags and the page all go through it."""
