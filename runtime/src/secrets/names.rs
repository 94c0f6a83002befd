//! Which names are those of secrets, and which values look generated.

/// A name that ends in one of these, as one word or as two, is a secret's wherever it stands.
const SECRETS: &str = "password passwd pwd passphrase passcode pgpassword dbpass smtppass secret \
    keybase accesssignature";
/// So is the name of a key or a token of one of these kinds.
const SECRET_KINDS: &str = "api access secret private auth account app client master license signing \
    encryption subscription refresh id session bearer bot security oauth csrf admin server service \
    functions webhook jwt hmac anthropic aws azure discord github gitlab google hf jira notion npm \
    openai rapidapi sendgrid sentry slack stripe telegram twilio vault";
/// A setting whose name ends in one of these is a secret.
const LAST_WORDS: &str = "key token pat pass pw jwt bearer authorization sig signature appid";
/// These words are in the names of secrets, and of ordinary settings such as `AUTH_REGION`.
const HINTS: &str = "keys tokens secrets auth credential credentials session sessionid sid";
/// A key or a token of these kinds is seldom a secret.
const PLAIN_KINDS: &str = "sort primary partition foreign project space issue team cache object \
    public idempotency page next continuation sync routing lookup row dedup";
/// A name that ends like this is of something about a secret, as in `TOKEN_FILE`.
const ABOUT_A_SECRET: &str = "file path dir url uri endpoint host domain mode type method name \
    prefix enabled version username email provider timeout limit ttl length";
/// A name that ends like this identifies something, however random its value is.
const NAMES_A_THING: &str = "id ref tenant workspace project org organization account team region";
/// No name is longer, and a longer word is not worth splitting.
const LONGEST_NAME: usize = 80;

/// The lowercase words of a name in snake, kebab or camel case.
pub(super) struct Name(Vec<String>);

impl Name {
    pub fn new(name: &[u8]) -> Self {
        let name = if name.len() > LONGEST_NAME { &[] } else { name };
        let words = (name.split(|byte| !byte.is_ascii_alphabetic())).flat_map(|part| {
            part.chunk_by(|a, b| a.is_ascii_uppercase() || b.is_ascii_lowercase())
        });
        Self(words.map(|word| String::from_utf8_lossy(word).to_ascii_lowercase()).collect())
    }

    /// Whether the value after this name is a secret in any text.
    pub fn is_secret(&self) -> bool {
        let last_two = self.0[self.0.len().saturating_sub(2)..].concat();
        let is_of_secret_kind = |name: &str| {
            let kind = ["key", "keys", "token"].iter().find_map(|it| name.strip_suffix(it));
            kind.is_some_and(|kind| is_listed(SECRET_KINDS, kind))
        };
        let is_listed = |name: &String| is_listed(SECRETS, name) || is_of_secret_kind(name);
        self.0.last().is_some_and(is_listed) || is_listed(&last_two)
    }

    /// Whether a setting of this name is a secret, whatever its value looks like.
    pub fn is_secret_setting(&self) -> bool {
        // As in `PGPASSWORD` and `OPENAIKEY`.
        let has_ending = |word: &String, all: [&str; 2]| all.iter().any(|it| word.ends_with(it));
        let is_password =
            |word| has_ending(word, ["password", "secret"]) || is_listed(SECRETS, word);
        let is_key = self.0.split_last().is_some_and(|(last, kinds)| {
            (has_ending(last, ["key", "token"]) || is_listed(LAST_WORDS, last))
                && !kinds.last().is_some_and(|kind| is_listed(PLAIN_KINDS, kind))
        });
        is_key || (self.0.iter().any(is_password) && !self.ends_in(ABOUT_A_SECRET))
    }

    /// Whether a setting of this name is a secret if its value looks like one.
    fn hints_at_a_secret(&self) -> bool {
        let is_hint = |word: &String| is_listed(LAST_WORDS, word) || is_listed(HINTS, word);
        self.0.iter().any(is_hint) && !self.ends_in(ABOUT_A_SECRET)
    }

    /// Whether the whole name is one of `words`, which spaces separate.
    pub fn is_one_of(&self, words: &str) -> bool {
        self.0.len() == 1 && self.ends_in(words)
    }

    /// Whether the last word is one of `words`, which spaces separate.
    pub fn ends_in(&self, words: &str) -> bool {
        self.0.last().is_some_and(|last| is_listed(words, last))
    }
}

/// Whether `word` is one of `words`, which spaces separate.
pub(super) fn is_listed(words: &str, word: &str) -> bool {
    words.split(' ').any(|listed| listed.eq_ignore_ascii_case(word))
}

/// Whether a value is unlike words: it has a very long run of letters, or digits among its letters.
pub(super) fn looks_generated(value: &[u8]) -> bool {
    let is_mixed = |run: &[u8]| {
        let has_digit = run.iter().any(u8::is_ascii_digit);
        let has_digit_before_letter =
            run.windows(2).any(|pair| pair[0].is_ascii_digit() && pair[1].is_ascii_alphabetic());
        run.len() >= 20 || (has_digit && run.len() >= 7) || has_digit_before_letter
    };
    value.len() >= 7 && value.split(|byte| !byte.is_ascii_alphanumeric()).any(is_mixed)
}

/// What a setting holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Secrecy {
    Public,
    /// It may be a key, or something that results need to name, such as a tenant.
    Unknown,
    Secret,
}

impl Secrecy {
    /// For a header, a cookie or a query's parameter. A server may take its key under any name.
    pub fn of_request_part(name: &[u8], value: &[u8]) -> Self {
        let name = Name::new(name);
        if name.is_secret_setting() || name.ends_in("auth session sessionid sid") {
            Self::Secret
        } else if name.ends_in("accept type agent version beta referer origin title language") {
            Self::Public
        } else {
            Self::by_look(&name, value)
        }
    }

    /// For an environment variable or an option. Most of these are ordinary settings.
    pub fn of_variable(name: &[u8], value: &[u8]) -> Self {
        let name = Name::new(name);
        let is_path = [&b"/"[..], b"~/", b"./"].iter().any(|start| value.starts_with(start))
            && !value.split(|byte| *byte == b'/').any(|it| it.len() >= 16 && looks_generated(it));
        if is_path && !name.ends_in("password secret") {
            Self::Public
        } else if name.is_secret_setting() {
            Self::Secret
        } else if name.hints_at_a_secret() {
            Self::by_look(&name, value)
        } else {
            Self::Public
        }
    }

    fn by_look(name: &Name, value: &[u8]) -> Self {
        match (looks_generated(value), value.len() >= 12) {
            (true, true) if !name.ends_in(NAMES_A_THING) => Self::Secret,
            (false, false) => Self::Public,
            _ => Self::Unknown,
        }
    }
}
