//! A model of AMD GPU waves that runs trap handlers.
