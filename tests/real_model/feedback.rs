//! How often a model's retry is right after our refusal, and after serde's error.

use serde_json::Value;
use toolwright::{
    Backend, EventSink, Format, Message, Model, ModelRequest, Registry, ToolError, Turn,
};

use crate::slips::{Trial, trials};

pub async fn measure(model: Model, offset: usize) -> anyhow::Result<()> {
    // llama.cpp then shows the tools, and uses no grammar that would force a valid call.
    let model = model.body_field("tool_choice", "none").max_output_tokens(120);
    let trials: Vec<_> = trials().into_iter().skip(offset).step_by(2).collect();
    let (mut right, mut wrong) = ([0; 2], [0; 2]);
    for trial in &trials {
        let tools = Registry::new([trial.tool.clone()])?.dry_run();
        let serde_error = trial.serde_error.clone();
        let bare = tools
            .clone()
            .wrap(move |_, _| std::future::ready(ToolError::new(serde_error.clone()).into()));
        for (side, tools) in [tools.clone(), bare].iter().enumerate() {
            let (refusal, retry) = retry(&model, tools, trial).await?;
            assert_eq!(refusal == trial.serde_error, side == 1, "{refusal}");
            let meant = meaning(tools, trial, &retry).await;
            let is_right = meant == meaning(tools, trial, &trial.right).await;
            right[side] += usize::from(is_right);
            wrong[side] += usize::from(meant.is_some() && !is_right);
            eprintln!("{} {is_right} {}\n  {retry}", ["ours ", "serde"][side], trial.wrong);
        }
    }
    for (side, name) in ["our refusal", "serde's error"].iter().enumerate() {
        let (right, wrong, all) = (right[side], wrong[side], trials.len());
        println!("After {name}: {right} of {all} right, and {wrong} valid but wrong");
    }
    Ok(())
}

/// What the model was told, and the arguments of its next call, or else all that it said.
async fn retry(model: &Model, tools: &Registry, trial: &Trial) -> anyhow::Result<(String, Value)> {
    let mut turn =
        Turn::new(Format::Chat, "").with_call("1", trial.tool.name(), trial.wrong.to_string());
    tools.run(&mut turn).await;
    let refusal = turn.calls()[0].outcome().unwrap().text().to_owned();
    let history = [Message::User(trial.prompt.into()), Message::Assistant(turn)];
    let answer = match model
        .ask(&ModelRequest::new(history, tools.clone()), &EventSink::new(|_| {}))
        .await
    {
        Ok(answer) => answer,
        Err(error) => error.turn().cloned().ok_or(error)?,
    };
    let text = answer.text();
    let calls =
        text.split_once("<tool_call>").and_then(|(_, rest)| rest.split("</tool_call>").next());
    let retry = match calls.and_then(|calls| serde_json::from_str::<[Value; 1]>(calls).ok()) {
        Some([call]) if call["name"] == trial.tool.name() => call["arguments"].clone(),
        _ => text.into(),
    };
    Ok((refusal, retry))
}

async fn meaning(tools: &Registry, trial: &Trial, arguments: &Value) -> Option<String> {
    let outcome =
        tools.dry_run().call(Format::Chat, trial.tool.name(), &arguments.to_string()).await;
    (!outcome.is_error()).then(|| outcome.text().to_owned())
}
