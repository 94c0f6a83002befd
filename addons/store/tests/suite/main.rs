//! One suite for both databases. The tests on PostgreSQL are ignored: `.ci/durable` starts a server
//! with TLS and a PgBouncer in front of it, names them in the environment, and runs those tests.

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
        mod pgbouncer {$(
            #[tokio::test]
            #[ignore = "needs a PostgreSQL server"]
            async fn $name() {
                super::$name(crate::place::Place::pgbouncer().await).await;
            }
        )*}
    };
}

mod answers;
mod formats;
mod jobs;
mod leases;
mod locks;
mod place;
mod reading;
mod real_arguments;
mod reuse;
mod reviews;
mod rewind;
mod saving;
mod secrets;
mod shop;
mod slots;
mod urls;
