//! Checks a CWSR trap handler against its contract, in a model.
