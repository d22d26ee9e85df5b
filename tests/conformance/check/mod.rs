//! The verifier on AMD's handlers.
