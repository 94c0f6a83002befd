//! Keeps a live registry in step with its servers' lists.

use std::{io, sync::Arc, time::Duration};

use futures_util::future::join_all;
use rmcp::{
    model::{ProtocolVersion, SubscriptionFilter},
    service::Subscription,
};
use serde_json::Value;
use tokio::{
    sync::{mpsc, watch},
    time::{sleep, timeout},
};
use toolwright::Registry;

use super::{
    connection::{Connection, within},
    link::Link,
    tools::{self, Source},
};

/// Also the time between two lists, so that a burst of changes costs few requests.
const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// A new list, with the index of its source.
type Lists = mpsc::Sender<(usize, Vec<Value>)>;

/// Runs until the last handle of `live` is dropped.
pub(super) async fn follow(
    mut sources: Vec<Source>,
    trusts_hints: bool,
    live: watch::Sender<Registry>,
) {
    let (sender, mut lists) = mpsc::channel(1);
    let mut followers = Vec::new();
    for (index, source) in sources.iter().enumerate() {
        followers.push(follow_server(source.link.clone(), index, sender.clone()));
    }
    let updating = async {
        while let Some((index, listed)) = lists.recv().await {
            if sources[index].listed == listed {
                continue;
            }
            sources[index].listed = listed;
            match tools::registry(&sources, trusts_hints).await {
                Ok((registry, _)) => drop(live.send_replace(registry)),
                Err(error) => {
                    tracing::warn!(%error, "the new tools of the MCP server are unusable")
                }
            }
        }
    };
    tokio::select! {
        () = live.closed() => {}
        _ = join_all(followers) => {}
        () = updating => {}
    }
}

/// Only a call reconnects, so a server that keeps crashing is not started over and over.
async fn follow_server(link: Arc<Link>, index: usize, lists: Lists) {
    let mut connections = link.current.subscribe();
    loop {
        let connection = connections.borrow_and_update().clone();
        let following = async {
            let mut pause = SHORTEST_PAUSE;
            while !connection.peer().is_transport_closed() {
                match follow_connection(&connection, link.timeout, index, &lists).await {
                    Ok(Heard::Changes) => pause = SHORTEST_PAUSE,
                    Ok(Heard::Nothing) => {}
                    Err(error) => tracing::warn!(%error, "the MCP server did not list its tools"),
                }
                sleep(pause).await;
                pause = LONGEST_PAUSE.min(pause * 2);
            }
            std::future::pending().await
        };
        tokio::select! {
            _ = connections.changed() => {}
            () = following => {}
        }
    }
}

enum Heard {
    Changes,
    Nothing,
}

/// Lists the tools now and after each announcement, until the subscription ends.
async fn follow_connection(
    connection: &Connection,
    limit: Duration,
    index: usize,
    lists: &Lists,
) -> io::Result<Heard> {
    let (mut changes, mut heard) = (connection.list_changes(), Heard::Nothing);
    let must_subscribe = must_subscribe(connection);
    let mut subscription = if must_subscribe { subscribe(connection, limit).await } else { None };
    loop {
        let listed = within(limit, connection.list_tools()).await?;
        let _ = lists.send((index, listed)).await;
        let announced = async {
            match &mut subscription {
                Some(subscription) => matches!(subscription.next().await, Ok(Some(_))),
                None if must_subscribe => false,
                None => std::future::pending().await,
            }
        };
        let is_open = tokio::select! {
            _ = changes.changed() => true,
            is_open = announced => is_open,
        };
        if !is_open {
            return Ok(heard);
        }
        heard = Heard::Changes;
        sleep(SHORTEST_PAUSE).await;
    }
}

/// Since 2026-07-28, a server announces changes only to those who ask.
fn must_subscribe(connection: &Connection) -> bool {
    connection.peer().peer_info().is_some_and(|server| {
        let tools = server.capabilities.tools.as_ref();
        server.protocol_version >= ProtocolVersion::V_2026_07_28
            && tools.is_some_and(|tools| tools.list_changed == Some(true))
    })
}

async fn subscribe(connection: &Connection, limit: Duration) -> Option<Subscription> {
    let filter = SubscriptionFilter::builder().tools_list_changed().build();
    timeout(limit, connection.peer().listen(filter)).await.ok()?.ok()
}
