//! Compiles the code in README.md and docs/ as doctests.

macro_rules! pages {
    ($($name:ident $path:literal)*) => {$(
        #[cfg(doctest)]
        #[doc = include_str!($path)]
        mod $name {}
    )*};
}

pages! {
    readme "../README.md"
    agents "../docs/agents.md"
    architecture "../docs/architecture.md"
    chat "../docs/chat.md"
    command_line "../docs/command-line.md"
    many_users "../docs/many-users.md"
    mcp "../docs/mcp.md"
    own_client "../docs/own-client.md"
    own_loop "../docs/own-loop.md"
    performance "../docs/performance.md"
    providers "../docs/providers.md"
    secrets "../docs/secrets.md"
    start "../docs/start.md"
    testing "../docs/testing.md"
    types "../docs/types.md"
    vercel "../docs/vercel.md"
}

#[cfg(feature = "ecosystem")]
pages! { clouds "../docs/clouds.md" }
