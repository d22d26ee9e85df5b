//! Checks a handler in a model of the hardware.
