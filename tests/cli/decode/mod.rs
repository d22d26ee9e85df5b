//! `cwsr inspect`, `cwsr simulate` and `cwsr size`.

mod answers;
mod bare;
mod code;
mod compare;
mod damage;
mod dumps;
mod extract;
mod inputs;
mod simulate;
mod size;
mod views;
