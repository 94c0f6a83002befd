//! The same work in toolwright, hand-written serde, rig and rmcp.

pub mod agents;
pub mod builds;
pub mod contenders;
pub mod dispatch;
pub mod partial;
pub mod scaling;
pub mod timing;
pub mod tokens;
mod typical;
pub mod work;
