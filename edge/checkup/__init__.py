"""Tests of a device and its settings, for `setup`, `doctor` and the installer."""
