"""The motion between key poses."""
