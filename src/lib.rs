mod model;
mod discover;
mod syntax;
mod render;
mod extract;
mod schedule;
