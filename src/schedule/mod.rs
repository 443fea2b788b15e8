//! The scheduler's filter, as pure functions with three answers.

mod admission;
mod conclusion;
mod filter;
pub mod labels;
mod survey;
pub mod taints;

pub use admission::{Admitted, admit};
pub use conclusion::{Conclusion, Digest, aims_at_declared_pools, is_set_by_a_pool};
pub use filter::{Verdict, View, blocking_taints, verdict};
pub use survey::{Deployment, Standing, Survey};

#[cfg(test)]
mod properties;
