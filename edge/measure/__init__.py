"""Speed, mask accuracy and tuning, measured on the device."""
