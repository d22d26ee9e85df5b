//! Our handlers beside AMD's, and in the real driver.
