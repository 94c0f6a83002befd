//! Costs that must stay flat, or grow only in step with the input.

use std::{
    hint::black_box,
    sync::{Arc, Mutex},
};

use anyhow::{Result, ensure};
use serde_json::json;
use toolwright::{Agent, Assembler, Conversation, Format, Model, Registry, Turn};

use crate::{contenders::ours, timing::interleaved, work};

pub async fn report() -> Result<()> {
    println!("| Scaling | Time ratio |\n|---|---|");
    let sized = |count: usize| {
        Registry::new((0..count).map(|at| ours::rate_tool().with_name(format!("rate_{at}"))))
    };
    let (registries, arguments) = ([sized(10)?, sized(1000)?], &work::workloads()[0].arguments);
    let (_, ratios) = interleaved(2, async |which, times| {
        for _ in 0..times {
            ensure!(!registries[which].call(Format::Chat, "rate_7", arguments).await.is_error());
        }
        Ok(())
    })
    .await?;
    println!("| A call among 1,000 tools, over one among 10 | {:.2} |", ratios[1]);

    let registry = Registry::new([ours::import_tool()])?;
    let wrong = [100, 1000, 10_000]
        .map(|count| format!(r#"{{"rows":{}}}"#, work::rows(count).replace("price", "prize")));
    let (_, ratios) = interleaved(3, async |which, times| {
        for _ in 0..times {
            ensure!(registry.call(Format::Chat, "import", &wrong[which]).await.is_error());
        }
        Ok(())
    })
    .await?;
    println!("| Refusing 1,000 wrong rows, over 100 | {:.1} |", ratios[1]);
    println!("| Refusing 10,000 wrong rows, over 1,000 | {:.1} |", ratios[2] / ratios[1]);

    for (hook, keeps) in [("drops", false), ("keeps", true)] {
        let (_, ratios) = interleaved(2, async |which, times| {
            for _ in 0..times {
                run_saving([100, 1000][which], keeps).await?;
            }
            Ok(())
        })
        .await?;
        println!("| 1,000 steps over 100, where `on_save` {hook} its copy | {:.1} |", ratios[1]);
    }

    for format in [Format::Chat, Format::Responses, Format::Anthropic] {
        // Sixteen small streams on either side of one large one take the same time if linear.
        let mut seconds = [0.0; 2];
        for (side, bytes, count) in [(0, 256 << 10, 8), (1, 4 << 20, 1), (0, 256 << 10, 8)] {
            let start = std::time::Instant::now();
            (0..count).try_for_each(|_| assemble(format, bytes))?;
            seconds[side] += start.elapsed().as_secs_f64();
        }
        let ratio = 16.0 * seconds[1] / seconds[0];
        println!(
            "| Assembling 4 MiB of arguments from 4-byte fragments, over 256 KiB ({format}) | {ratio:.1} |"
        );
    }
    Ok(())
}

async fn run_saving(steps: usize, keeps: bool) -> Result<()> {
    let call = |_| Turn::calling([("rate", json!({"base": "USD", "quote": "RUB"}))]);
    let model = Model::scripted((1..steps).map(call).chain([Turn::saying("Done.")]));
    let store = Arc::new(Mutex::new(None));
    let save = move |conversation, _| {
        let store = store.clone();
        async move {
            tokio::task::yield_now().await;
            *store.lock().map_err(|_| "poisoned")? = keeps.then_some(conversation);
            Ok(())
        }
    };
    let agent = Agent::new(model, Registry::new([ours::rate_tool()])?);
    let reply = agent.max_steps(steps).on_save(save).run(&mut Conversation::new(), "Go.").await?;
    ensure!(reply.text() == Some("Done."));
    Ok(())
}

/// Gemini is absent, since it sends each call whole.
fn assemble(format: Format, bytes: usize) -> Result<()> {
    let all = "abcd".repeat(bytes / 4);
    let [start, fragment, end] = match format {
        Format::Chat => [
            r#"{"choices":[{"delta":{"tool_calls":[{"index":0,"id":"a","function":{"name":"f"}}]}}]}"#.to_owned(),
            r#"{"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":"abcd"}}]}}]}"#.to_owned(),
            r#"{"choices":[{"finish_reason":"tool_calls"}]}"#.to_owned(),
        ],
        Format::Responses => [
            r#"{"type":"response.output_item.added","output_index":0,"item":{"type":"function_call","name":"f"}}"#.to_owned(),
            r#"{"type":"response.function_call_arguments.delta","output_index":0,"delta":"abcd"}"#.to_owned(),
            format!(r#"{{"type":"response.completed","response":{{"output":[{{"type":"function_call","name":"f","arguments":"{all}"}}]}}}}"#),
        ],
        _ => [
            r#"{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","name":"f"}}"#.to_owned(),
            r#"{"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":"abcd"}}"#.to_owned(),
            r#"{"type":"message_delta","delta":{"stop_reason":"tool_use"}}"#.to_owned(),
        ],
    }
    .map(|payload| format!("data: {payload}\n\n"));
    // The events around a million fragments are more than the default limit on a response.
    let mut assembler = Assembler::new(format).max_response_bytes(usize::MAX);
    for event in [&start].into_iter().chain(std::iter::repeat_n(&fragment, bytes / 4)).chain([&end])
    {
        black_box(assembler.feed(event.as_bytes())?);
    }
    ensure!(assembler.finish()?.calls()[0].arguments() == all);
    Ok(())
}
