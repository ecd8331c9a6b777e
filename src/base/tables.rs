//! The large tables, for a build that leaves them out and loads them apart.

use once_cell::race::OnceRef;

use crate::base::error::Result;
use crate::base::platform::IS_IN_JAVASCRIPT;

/// The tables of `cl100k_base` and `o200k_base`, in place of those of the feature `tokenizers`. The JavaScript package
/// keeps them in a module of their own, and supplies them when that is imported.
///
/// Unlike a [`token_counter`](crate::EngineBuilder::token_counter), they must count just as those tokenizers do. Their
/// counts are remembered, and a prompt that is sure to fit is not counted.
#[derive(Debug)]
pub struct TokenTables {
    /// Makes the tokenizer of this name ready, if it is not. The time does not count against a run.
    pub load: fn(tokenizer: &str) -> Result<()>,
    /// Gives the number of tokens in a text.
    pub count: fn(tokenizer: &str, text: &str) -> Result<usize>,
}

/// Unicode's names of characters, for `\N{...}` in a pattern, in place of those of the feature `unicode-names`.
///
/// ```
/// use hognose::{CharacterNames, Engine, Variables};
///
/// static NAMES: CharacterNames = CharacterNames { find: |name| (name == "BULLET").then_some('•') };
/// NAMES.supply();
/// assert_eq!(Engine::new().eval(r"re.sub(r'\N{BULLET}', '-', '• a')", &Variables::new())?, "- a");
/// # Ok::<(), hognose::Error>(())
/// ```
#[derive(Debug)]
pub struct CharacterNames {
    /// Gives the character of this name, if there is one.
    pub find: fn(name: &str) -> Option<char>,
}

static TOKEN_TABLES: OnceRef<TokenTables> = OnceRef::new();
static CHARACTER_NAMES: OnceRef<CharacterNames> = OnceRef::new();

impl TokenTables {
    pub(crate) const HOW_TO_LOAD: &str =
        if IS_IN_JAVASCRIPT { "import \"hognose/tokenizers\"" } else { "turn on the feature 'tokenizers'" };

    /// Has every engine of the process use them, unless the build has its own, or others were supplied before.
    pub fn supply(&'static self) {
        TOKEN_TABLES.get_or_init(|| self);
    }

    pub(crate) fn available() -> Option<&'static Self> {
        #[cfg(feature = "tokenizers")]
        let own = Some(&tiktoken::TABLES);
        #[cfg(not(feature = "tokenizers"))]
        let own = None;
        own.or_else(|| TOKEN_TABLES.get())
    }
}

impl CharacterNames {
    pub(crate) const HOW_TO_LOAD: &str =
        if IS_IN_JAVASCRIPT { "import \"hognose/unicode-names\"" } else { "turn on the feature 'unicode-names'" };

    /// Has every engine of the process use them, unless the build has its own, or others were supplied before.
    pub fn supply(&'static self) {
        CHARACTER_NAMES.get_or_init(|| self);
    }

    pub(crate) fn available() -> Option<&'static Self> {
        #[cfg(feature = "unicode-names")]
        let own = Some(&Self { find: unicode_names2::character });
        #[cfg(not(feature = "unicode-names"))]
        let own = None;
        own.or_else(|| CHARACTER_NAMES.get())
    }
}

#[cfg(feature = "tokenizers")]
mod tiktoken {
    use std::collections::HashSet;

    use once_cell::race::OnceBox;
    use tiktoken_rs::CoreBPE;

    use super::TokenTables;
    use crate::base::error::{Result, error};

    pub static TABLES: TokenTables = TokenTables { load: |name| table(name).map(drop), count };

    fn count(name: &str, text: &str) -> Result<usize> {
        let count = table(name)?.count(text, &HashSet::new());
        count.map_err(|cause| error!(Limit, "a text's tokens cannot be counted: {cause}"))
    }

    fn table(name: &str) -> Result<&'static CoreBPE> {
        static TABLES: [OnceBox<CoreBPE>; 2] = [OnceBox::new(), OnceBox::new()];
        let is_o200k = name == "o200k_base";
        TABLES[usize::from(is_o200k)].get_or_try_init(|| {
            let loaded = if is_o200k { tiktoken_rs::o200k_base() } else { tiktoken_rs::cl100k_base() };
            loaded.map(Box::new).map_err(|cause| error!(Limit, "{name} cannot be loaded: {cause}"))
        })
    }
}
