//! One suite for both databases. The tests on PostgreSQL are ignored: `.ci/durable` starts a server,
//! names it in `TOOLWRIGHT_POSTGRES`, and runs them.

/// Makes a test on each database of each function, which takes a [`place::Place`].
macro_rules! on_both_databases {
    ($($name:ident),* $(,)?) => {
        mod sqlite {$(
            #[tokio::test]
            async fn $name() {
                super::$name(crate::place::Place::sqlite()).await;
            }
        )*}
        mod postgres {$(
            #[tokio::test]
            #[ignore = "needs a PostgreSQL server"]
            async fn $name() {
                super::$name(crate::place::Place::postgres().await).await;
            }
        )*}
    };
}

mod formats;
mod jobs;
mod leases;
mod place;
mod saving;
mod shop;
