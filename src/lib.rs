mod model;
mod discover;
mod syntax;
