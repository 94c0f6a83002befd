//! Reads the blocks of a description, and writes them anew, so that none can reach past its place.

use super::{
    inline::{Links, inline},
    plain::{code, starting_no_block},
};
use crate::markdown::{
    after_bullet, closes_fence, heading_level, indent, link_definition, opening_fence,
    underline_level,
};

#[derive(Default)]
pub(super) struct Document<'a> {
    /// Each block, with the number of list items around it.
    blocks: Vec<(usize, Block<'a>)>,
    links: Links<'a>,
}

enum Block<'a> {
    Paragraph(String),
    Heading(String),
    Quote(String),
    Item { number: Option<u8>, text: String },
    Code { language: &'a str, lines: Vec<&'a str> },
    Table(Vec<Vec<&'a str>>),
}

impl<'a> Document<'a> {
    pub fn read(text: &'a str) -> Self {
        let mut document = Self::default();
        let mut lines = text.lines().flat_map(|line| line.split('\r')).peekable();
        let mut item_indents: Vec<usize> = Vec::new();
        let mut follows_blank = true;
        while let Some(line) = lines.next() {
            let text = line.trim();
            let can_continue = !std::mem::replace(&mut follows_blank, text.is_empty());
            if let Some((label, target)) = link_definition(line)
                && document.links.define(label, target)
            {
                continue;
            }
            let open = document.blocks.last_mut().filter(|_| can_continue).map(|(_, block)| block);
            let block = if text.is_empty() {
                continue;
            } else if underline_level(line).is_some() {
                if let Some(block) = open
                    && let Block::Paragraph(title) = block
                {
                    *block = Block::Heading(std::mem::take(title));
                }
                follows_blank = true;
                continue;
            } else if let Some((fence, language)) = opening_fence(line) {
                let inside = lines.by_ref().take_while(|inner| !closes_fence(inner, fence));
                let lines = inside.map(|inner| &inner[indent(inner).min(indent(line))..]).collect();
                Block::Code { language: language.trim(), lines }
            } else if indent(line) >= 4 && !can_continue && item_indents.is_empty() {
                let later = std::iter::from_fn(|| lines.next_if(|next| indent(next) >= 4));
                let lines = [line].into_iter().chain(later).map(|line| &line[4..]).collect();
                Block::Code { language: "", lines }
            } else if let Some(level) = heading_level(line) {
                Block::Heading(text[level..].trim().to_owned())
            } else if let Some(item) = after_bullet(text) {
                let digits = text.split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default();
                if digits.len() > 2 {
                    Block::Paragraph(text.to_owned())
                } else {
                    Block::Item { number: digits.parse().ok(), text: item.to_owned() }
                }
            } else if text.contains('|') && lines.next_if(|next| is_table_rule(next)).is_some() {
                let later = std::iter::from_fn(|| lines.next_if(|next| next.contains('|')));
                Block::Table([line].into_iter().chain(later).map(cells).collect())
            } else {
                match (open, text.strip_prefix('>').filter(|rest| !rest.starts_with('='))) {
                    (Some(Block::Quote(open)), quoted) => {
                        *open += &format!(" {}", quoted.unwrap_or(text).trim());
                        continue;
                    }
                    (Some(Block::Paragraph(open) | Block::Item { text: open, .. }), None) => {
                        *open += &format!(" {text}");
                        continue;
                    }
                    (_, Some(quoted)) => Block::Quote(quoted.trim().to_owned()),
                    (_, None) => Block::Paragraph(text.to_owned()),
                }
            };
            item_indents.retain(|outer| *outer < indent(line));
            let depth = item_indents.len();
            item_indents.extend(matches!(block, Block::Item { .. }).then(|| indent(line)));
            document.blocks.push((depth, block));
        }
        document
    }

    pub fn blocks(&self) -> String {
        let mut page = String::new();
        let mut follows_item = false;
        for (depth, block) in &self.blocks {
            let is_item = matches!(block, Block::Item { .. });
            if !std::mem::replace(&mut follows_item, is_item) || !is_item {
                page.push('\n');
            }
            for line in self.lines_of(block) {
                page += &format!("{}{line}\n", "    ".repeat(*depth));
            }
        }
        page.trim_matches('\n').to_owned()
    }

    fn lines_of(&self, block: &Block<'_>) -> Vec<String> {
        let line =
            |text: &str| starting_no_block(inline(text, &self.links, false).trim().to_owned());
        match block {
            Block::Paragraph(text) => vec![line(text)],
            Block::Heading(text) => vec![starting_no_block(self.bold(text))],
            Block::Quote(text) => vec![format!("> {}", line(text))],
            Block::Item { number: None, text } => vec![format!("- {}", line(text))],
            Block::Item { number: Some(number), text } => vec![format!("{number}. {}", line(text))],
            Block::Code { language, lines } => {
                let ticks = lines.iter().flat_map(|line| line.split(|c| c != '`')).map(str::len);
                let fence = "`".repeat(ticks.max().unwrap_or(0).max(2) + 1);
                let language = language.split(|c: char| !c.is_ascii_alphanumeric()).next();
                let opening = format!("{fence}{}", language.unwrap_or_default());
                let lines = lines.iter().map(|line| (*line).to_owned());
                [opening].into_iter().chain(lines).chain([fence]).collect()
            }
            Block::Table(rows) => {
                let mut lines: Vec<_> =
                    rows.iter().map(|row| format!("| {} |", self.row(row, " | "))).collect();
                lines.insert(1, format!("{}|", "|---".repeat(rows[0].len())));
                lines
            }
        }
    }

    /// A table cell has one line, so each block becomes lines between `<br>`s.
    pub fn cell(&self) -> String {
        let lines =
            self.blocks.iter().map(|(depth, block)| "&emsp;".repeat(*depth) + &self.in_cell(block));
        lines.collect::<Vec<_>>().join("<br>")
    }

    pub fn summary(&self) -> String {
        self.blocks.first().map(|(_, block)| self.in_cell(block)).unwrap_or_default()
    }

    fn in_cell(&self, block: &Block<'_>) -> String {
        let line = |text: &str| inline(text, &self.links, true);
        match block {
            Block::Paragraph(text) | Block::Quote(text) => line(text),
            Block::Heading(text) => self.bold(text),
            Block::Item { number: None, text } => format!("• {}", line(text)),
            Block::Item { number: Some(number), text } => format!("{number}. {}", line(text)),
            Block::Code { lines, .. } => {
                let written = lines.iter().filter(|line| !line.trim().is_empty());
                written.map(|line| code(line, true)).collect::<Vec<_>>().join("<br>")
            }
            Block::Table(rows) => {
                rows.iter().map(|row| self.row(row, " &#124; ")).collect::<Vec<_>>().join("<br>")
            }
        }
    }

    fn bold(&self, text: &str) -> String {
        match inline(text.trim_matches(['*', ' ']), &self.links, true).trim() {
            "" => String::new(),
            title => format!("**{title}**"),
        }
    }

    fn row(&self, cells: &[&str], separator: &str) -> String {
        cells.iter().map(|cell| inline(cell, &self.links, true)).collect::<Vec<_>>().join(separator)
    }
}

fn is_table_rule(line: &str) -> bool {
    line.contains('|') && line.contains('-') && line.trim_matches(['|', '-', ':', ' ']).is_empty()
}

fn cells(row: &str) -> Vec<&str> {
    let row = row.trim().strip_prefix('|').unwrap_or(row.trim());
    let mut previous = ' ';
    let is_border = |c: char| std::mem::replace(&mut previous, c) != '\\' && c == '|';
    row.strip_suffix('|').unwrap_or(row).split(is_border).map(str::trim).collect()
}
