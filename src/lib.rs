mod model;
mod discover;
