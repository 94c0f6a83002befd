//! Ranks tools for a query by BM25F: BM25 over several fields, each with its own weight.

use std::collections::{HashMap, HashSet};

use rust_stemmers::{Algorithm, Stemmer};

use crate::tool::Tool;

/// The weights of the name, the description and tags, the parameters' names and values, and the
/// parameters' descriptions.
const WEIGHTS: [f32; 4] = [3.0, 1.5, 1.0, 0.5];
/// How quickly more occurrences of a term stop counting, and how much a long field is discounted.
const SATURATION: f32 = 2.0;
const LENGTH_DISCOUNT: f32 = 0.75;
/// Stemming time grows faster than a word's length, and nothing this long is a word.
const LONGEST_WORD: usize = 64;

pub(crate) struct Index {
    /// For each term, the tools that have it and what it adds to their score.
    postings: HashMap<String, Vec<(usize, f32)>>,
    tools: usize,
}

impl Index {
    pub fn new(tools: &[Tool]) -> Self {
        let documents: Vec<_> = tools.iter().map(fields).collect();
        let count = documents.len() as f32;
        let mean =
            |field: usize| documents.iter().map(|d| d[field].len()).sum::<usize>() as f32 / count;
        let means = [0, 1, 2, 3].map(mean);
        let mut postings = HashMap::<_, Vec<_>>::new();
        for (place, document) in documents.into_iter().enumerate() {
            let mut frequencies = HashMap::<_, f32>::new();
            for (field, terms) in document.into_iter().enumerate() {
                let length =
                    1.0 - LENGTH_DISCOUNT + LENGTH_DISCOUNT * terms.len() as f32 / means[field];
                for term in terms {
                    *frequencies.entry(term).or_default() += WEIGHTS[field] / length;
                }
            }
            for (term, frequency) in frequencies {
                postings
                    .entry(term)
                    .or_default()
                    .push((place, frequency / (frequency + SATURATION)));
            }
        }
        for found in postings.values_mut() {
            let with_term = found.len() as f32;
            let rarity = ((count - with_term + 0.5) / (with_term + 0.5)).ln_1p();
            found.iter_mut().for_each(|(_, score)| *score *= rarity);
        }
        Self { postings, tools: tools.len() }
    }

    /// The places of the tools that share a term with `query`, best first.
    pub fn rank(&self, query: &str) -> Vec<usize> {
        let (mut scores, mut seen) = (vec![0.0_f32; self.tools], HashSet::new());
        for term in terms(query) {
            if let Some((term, found)) = self.postings.get_key_value(&term)
                && seen.insert(term)
            {
                found.iter().for_each(|(place, score)| scores[*place] += score);
            }
        }
        let mut ranked: Vec<_> = (0..self.tools).filter(|place| scores[*place] > 0.0).collect();
        ranked.sort_by(|a, b| scores[*b].total_cmp(&scores[*a]));
        ranked
    }
}

fn fields(tool: &Tool) -> [Vec<String>; 4] {
    let about = tool.0.tags.iter().map(String::as_str).chain([tool.description()]);
    let (mut names, mut descriptions) = (Vec::new(), Vec::new());
    for shape in tool.0.body.natural.shapes() {
        let (fields, choices) = (shape.fields(), shape.choices());
        names.extend(fields.iter().flat_map(|field| terms(&field.name)));
        names.extend(choices.iter().filter_map(|choice| choice.value.as_str()).flat_map(terms));
        descriptions.extend(terms(&shape.description));
        descriptions.extend(choices.iter().flat_map(|choice| terms(&choice.description)));
    }
    [terms(tool.name()), about.flat_map(terms).collect(), names, descriptions]
}

/// Scripts that put no space between words, or join particles on: Thai, Lao, Myanmar, Khmer, kana,
/// Han and Hangul.
fn is_unspaced(c: char) -> bool {
    matches!(u32::from(c), 0xE00..=0xEFF | 0x1000..=0x109F | 0x1780..=0x17FF | 0x3040..=0x30FF
        | 0x3400..=0x9FFF | 0xAC00..=0xD7AF | 0x20000..=0x2FFFF)
}

/// The stems of the words, split at `camelCase` too. Unspaced text gives its pairs of characters.
fn terms(text: &str) -> Vec<String> {
    let mut words: Vec<Vec<char>> = Vec::new();
    let mut previous = ' ';
    let is_letter = |c: char| c.is_alphanumeric() || is_unspaced(c);
    for c in text.chars() {
        let continues = is_letter(previous)
            && is_unspaced(previous) == is_unspaced(c)
            && !(previous.is_lowercase() && c.is_uppercase());
        match words.last_mut() {
            _ if !is_letter(c) => {}
            Some(word) if continues => word.push(c),
            _ => words.push(vec![c]),
        }
        previous = c;
    }
    let mut terms = Vec::new();
    for word in words {
        if is_unspaced(word[0]) {
            terms.extend(word.windows(word.len().min(2)).map(String::from_iter));
        } else if word.len() <= LONGEST_WORD {
            let word = String::from_iter(word).to_lowercase().replace('ё', "е");
            let cyrillic = word.starts_with(|c| ('а'..='я').contains(&c));
            let language = if cyrillic { Algorithm::Russian } else { Algorithm::English };
            terms.push(Stemmer::create(language).stem(&word).into_owned());
        }
    }
    terms
}
