//! What `tests/node/wasm.ts` calls in Node.js.

mod tools;

use std::{rc::Rc, sync::Arc, time::Duration};

use js_sys::Function;
use serde_json::{Value, json};
use toolwright::{CallRequest, Decision, Error, Format, Output, Registry, Tool};
use wasm_bindgen::prelude::*;

use self::tools::*;

const LIMIT: Duration = Duration::from_secs(1);

#[wasm_bindgen]
pub struct Tools(Registry);

#[wasm_bindgen]
impl Tools {
    /// `host` answers each string with a promise of one.
    #[wasm_bindgen(constructor)]
    #[expect(clippy::arc_with_non_send_sync, reason = "`tools` takes an `Arc`")]
    pub fn new(host: Function) -> Result<Self, JsError> {
        let host = Host(Rc::new(host));
        let mut all = vec![
            ask_tool(),
            ask_each_tool(),
            add_tool(),
            key_tool::<Host>(),
            forward_tool(),
            count_tool(),
        ];
        all.extend(Arc::new(Notes(host.clone(), Default::default())).tools());
        all.extend(Arc::new(host.clone()).tools());
        all.push(dynamic(host.clone(), json!({"type": "object"}))?);
        Ok(Self(
            with_callbacks(Registry::new(all)?.max_argument_depth(100), &host).with_state(host),
        ))
    }

    /// The text of each result of a Chat response.
    pub async fn dispatch(&self, body: &str) -> Result<Vec<String>, JsError> {
        let turn = self.0.dispatch(Format::Chat, body).await?;
        Ok(turn.calls().iter().filter_map(|call| Some(call.outcome()?.text().into())).collect())
    }

    pub fn with_timeout(&self) -> Self {
        Self(self.0.clone().timeout(LIMIT))
    }

    pub async fn with_max_wait(&self, name: &str, arguments: &str) -> String {
        let request = CallRequest::new(Format::Chat, name, arguments);
        self.0.session().max_wait(LIMIT).execute(&request).await.outcome().text().into()
    }

    pub fn count_lints(&self) -> usize {
        self.0.lint(Format::Chat).len()
    }
}

#[wasm_bindgen]
pub fn register_with_timeout() -> Result<(), JsError> {
    Ok(Registry::new([add_tool().timeout(LIMIT)]).map(drop)?)
}

/// Makes a tool of an object that is this many levels deep, and renders it in every format.
#[wasm_bindgen]
pub fn render_nested(levels: usize) -> Result<(), JsError> {
    let nest = |inner, _| Value::from_iter([("properties", Value::from_iter([("a", inner)]))]);
    let schema = (0..levels).fold(json!({"type": "string"}), nest);
    let host = Host(Rc::new(Function::new_no_args("")));
    let registry = Registry::new([dynamic(host, schema)?])?;
    for format in Format::ALL {
        serde_json::to_string(&registry.definitions(*format))?;
    }
    Ok(())
}

fn dynamic(host: Host, schema: Value) -> Result<Tool, Error> {
    let (for_rule, for_preview) = (host.clone(), host.clone());
    let tool = Tool::dynamic("dynamic", "Ask the host.", schema, move |_, _| {
        let host = host.clone();
        async move { Ok(Output::text(host.ask("dynamic").await)) }
    })?;
    Ok(tool.confirm_if(move |_, _| for_rule.0.is_function()).preview(move |_, _| {
        let host = for_preview.clone();
        async move { Ok(host.ask("preview").await) }
    }))
}

/// The approver denies a call whose preview is `DENY`.
fn with_callbacks(registry: Registry, host: &Host) -> Registry {
    let [hook, approver, rule, listener] = [(); 4].map(|()| host.clone());
    registry
        .wrap(move |_, next| {
            let host = hook.clone();
            async move {
                host.ask("hook").await;
                next.run().await
            }
        })
        .on_approval(move |pending, _| {
            let host = approver.clone();
            async move {
                match pending.preview() == Some(&host.ask("deny").await) {
                    true => Decision::Deny("No.".into()),
                    false => Decision::Approve,
                }
            }
        })
        .confirm_if(move |_, _| rule.0.is_null())
        .on_progress(move |_, _| drop(listener.0.call0(&JsValue::NULL)))
}
