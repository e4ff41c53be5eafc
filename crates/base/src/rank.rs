/// Orders an enum by its `rank()` method, so that moving its variants changes no answer. Each variant
/// needs a rank of its own.
#[macro_export]
macro_rules! order_by_rank {
    ($kind:ty) => {
        impl Ord for $kind {
            fn cmp(&self, other: &Self) -> std::cmp::Ordering {
                self.rank().cmp(&other.rank())
            }
        }

        impl PartialOrd for $kind {
            fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
                Some(self.cmp(other))
            }
        }
    };
}
