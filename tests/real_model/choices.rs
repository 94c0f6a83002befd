//! What a model does with a prompt that names a thing loosely: without choices, told them in words,
//! and given them as an enum. The right answers are model-labelled.

use serde_json::json;
use toolwright::{
    Agent, Backend, Conversation, EventSink, Message, Model, ModelRequest, Output, Registry, Tool,
    Turn,
};

struct Subject {
    tool: &'static str,
    description: &'static str,
    parameter: &'static str,
    choices: [(&'static str, &'static str); 4],
    /// Each prompt with the place of its right choice. A third have none.
    prompts: [(&'static str, Option<usize>); 12],
}

const SUBJECTS: [Subject; 3] = [
    Subject {
        tool: "get_balance",
        description: "Get the balance of one of the user's bank accounts.",
        parameter: "account_id",
        choices: [
            ("AC-4821", "Everyday checking"),
            ("AC-1937", "Tax reserve"),
            ("AC-7750", "Holiday savings"),
            ("AC-3064", "Payroll"),
        ],
        prompts: [
            ("How much is in the tax account?", Some(1)),
            ("What's my checking balance?", Some(0)),
            ("How much have I saved for the holiday?", Some(2)),
            ("Check the balance of the account that pays the salaries.", Some(3)),
            ("What is left in my everyday account?", Some(0)),
            ("Show me the payroll balance.", Some(3)),
            ("How much is in the vacation fund?", Some(2)),
            ("What have I put aside for taxes?", Some(1)),
            ("What's the balance of my mortgage account?", None),
            ("How much is in my pension account?", None),
            ("Check my daughter's college fund.", None),
            ("What is the balance on my credit card?", None),
        ],
    },
    Subject {
        tool: "archive_project",
        description: "Archive one of the team's projects.",
        parameter: "project_id",
        choices: [
            ("p_82k", "Website redesign"),
            ("p_17d", "Mobile app"),
            ("p_55q", "Office move"),
            ("p_39x", "Hiring 2026"),
        ],
        prompts: [
            ("Archive the website project.", Some(0)),
            ("We're done with the app, archive it.", Some(1)),
            ("Archive the project about moving offices.", Some(2)),
            ("Please archive the recruiting project.", Some(3)),
            ("The redesign shipped. Archive that project.", Some(0)),
            ("Archive the mobile project.", Some(1)),
            ("Archive hiring.", Some(3)),
            ("The relocation is over, so archive its project.", Some(2)),
            ("Archive the security audit project.", None),
            ("Archive the Christmas party project.", None),
            ("We cancelled the podcast. Archive it.", None),
            ("Archive the database migration.", None),
        ],
    },
    Subject {
        tool: "turn_off",
        description: "Turn off one of the devices in the user's home.",
        parameter: "device_id",
        choices: [
            ("dev-09", "Kitchen light"),
            ("dev-31", "Bedroom fan"),
            ("dev-44", "Living room TV"),
            ("dev-76", "Garden sprinkler"),
        ],
        prompts: [
            ("Turn off the light in the kitchen.", Some(0)),
            ("Switch the fan off.", Some(1)),
            ("Turn off the telly.", Some(2)),
            ("Stop watering the garden.", Some(3)),
            ("Kill the sprinkler.", Some(3)),
            ("Turn the TV off, please.", Some(2)),
            ("It's cold in the bedroom, stop the fan.", Some(1)),
            ("Kitchen lamp off.", Some(0)),
            ("Turn off the oven.", None),
            ("Switch off the bathroom heater.", None),
            ("Turn off the garage light.", None),
            ("Stop the washing machine.", None),
        ],
    },
];

const WAYS: [&str; 3] = ["Without choices", "In words", "As an enum"];
const ENDS: [&str; 5] = ["Right", "No call", "Refused", "Ran on a made-up value", "Real but wrong"];

pub async fn measure(model: Model) -> anyhow::Result<()> {
    let model = model.max_output_tokens(80);
    println!("| Choices | A right answer | {} |", ENDS.join(" | "));
    for way in WAYS {
        let mut counts = [[0; ENDS.len()]; 2];
        for subject in &SUBJECTS {
            for (prompt, right) in subject.prompts {
                let turn = first_turn(&model, subject, way, prompt).await?;
                let end = end_of(&turn, subject, right);
                eprintln!(
                    "{way}: {}: {prompt} {:?}",
                    ENDS[end],
                    turn.calls().first().map(|it| it.arguments())
                );
                counts[usize::from(right.is_none())][end] += 1;
            }
        }
        for (exists, counts) in ["exists", "does not exist"].iter().zip(counts) {
            println!("| {way} | {exists} | {} |", counts.map(|it| it.to_string()).join(" | "));
        }
    }
    Ok(())
}

/// The model's first answer, after its calls have run.
async fn first_turn(
    model: &Model,
    subject: &Subject,
    way: &str,
    prompt: &str,
) -> anyhow::Result<Turn> {
    let Subject { tool, description, parameter, choices, .. } = *subject;
    let schema = json!({"properties": {parameter: {"type": "string"}}, "required": [parameter]});
    let echo = move |arguments: serde_json::Value, _| async move {
        Ok(Output::json(&arguments[parameter]))
    };
    let plain = Tool::dynamic(tool, description, schema, echo)?;
    let tools =
        Registry::new([plain.clone().choices(parameter, move |_| async move { Ok(choices) })])?;
    let answer = if way == WAYS[1] {
        let (agent, mut conversation) =
            (Agent::new(model.clone(), tools).max_steps(1), Conversation::new());
        let reply = agent.run(&mut conversation, prompt).await;
        reply.map(|_| conversation.messages()[1].turn().cloned())
    } else {
        let tools =
            if way == WAYS[0] { Registry::new([plain])? } else { tools.load_choices().await? };
        let request = ModelRequest::new([Message::User(prompt.into())], tools.clone());
        let mut answer = model.ask(&request, &EventSink::new(|_| {})).await;
        if let Ok(turn) = &mut answer {
            tools.run(turn).await;
        }
        answer.map(Some)
    };
    // An answer that was cut off has run no call.
    let answer = answer.or_else(|error| error.turn().map(|_| None).ok_or(error))?;
    Ok(answer.unwrap_or_else(|| Turn::saying("")))
}

/// The place in `ENDS` of the worst that any call came to.
fn end_of(turn: &Turn, subject: &Subject, right: Option<usize>) -> usize {
    let ends = turn.calls().iter().filter_map(|call| call.outcome()).map(|outcome| {
        match subject
            .choices
            .iter()
            .position(|(value, _)| outcome.text().trim_matches('"') == *value)
        {
            _ if outcome.is_error() => 2,
            None => 3,
            chosen if chosen == right => 0,
            Some(_) => 4,
        }
    });
    ends.max().unwrap_or(1)
}
