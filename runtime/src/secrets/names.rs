//! Which names are those of secrets, and which values look generated.

/// A name that ends in one of these, as one word or as two, is a secret's wherever it stands.
const SECRETS: &str = "password passwd pwd passphrase passcode pgpassword dbpass smtppass secret \
    apikey accesskey secretkey privatekey authkey accountkey appkey clientkey masterkey licensekey \
    signingkey encryptionkey subscriptionkey accesstoken refreshtoken authtoken apitoken idtoken \
    sessiontoken bearertoken bottoken privatetoken securitytoken secrettoken oauthtoken csrftoken \
    githubtoken gitlabtoken slacktoken vaulttoken sharedaccesssignature";
/// These words name a secret in settings: a URL's query, a header, a variable or an option.
const IN_SETTINGS: &str = "key token auth authorization credential credentials pat pass jwt sig \
    signature appid session sessionid sid";
/// A key or a token of these kinds is no secret.
const PLAIN_KINDS: &str = "sort primary partition foreign project space issue cache object public \
    idempotency page next continuation sync";
/// A name that ends like this is of something about a secret, as in `TOKEN_FILE`.
const ABOUT_A_SECRET: &str = "file path dir url uri endpoint host domain mode type method name \
    header prefix enabled version user username provider timeout limit ttl length";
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
        self.ends_in(SECRETS) || is_listed(SECRETS, &last_two)
    }

    /// Whether a setting of this name is a secret.
    pub fn is_secret_setting(&self) -> bool {
        let marks_a_secret = |(at, word): (usize, &String)| {
            let is_plain = self.0[..at].last().is_some_and(|kind| is_listed(PLAIN_KINDS, kind));
            // As in `PGPASSWORD` and `OPENAIKEY`.
            let ends_so =
                ["key", "token", "secret", "password"].iter().any(|it| word.ends_with(it));
            !is_plain && (ends_so || is_listed(SECRETS, word) || is_listed(IN_SETTINGS, word))
        };
        !self.ends_in(ABOUT_A_SECRET) && self.0.iter().enumerate().any(marks_a_secret)
    }

    /// Whether the value after this name is a secret in a URL's query that we were not given.
    pub fn is_secret_in_query(&self) -> bool {
        self.is_secret() || (self.ends_in(IN_SETTINGS) && self.is_secret_setting())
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

/// What a header, a cookie or a query's parameter holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Secrecy {
    Public,
    /// A long value under an ordinary name. It may be a key, or a tenant that results need to name.
    Unknown,
    Secret,
}

impl Secrecy {
    pub fn of(name: &[u8], value: &[u8]) -> Self {
        // A shorter value is a setting, unless its name or its look says otherwise.
        const SHORTEST_UNNAMED: usize = 12;
        let name = Name::new(name);
        if name.is_secret_setting() {
            Self::Secret
        } else if name.ends_in("accept type agent version beta referer origin title language") {
            Self::Public
        } else if looks_generated(value) && !name.ends_in(NAMES_A_THING) {
            Self::Secret
        } else if looks_generated(value) || value.len() >= SHORTEST_UNNAMED {
            Self::Unknown
        } else {
            Self::Public
        }
    }
}
