//! Python's tokens. Those of forbidden syntax are here too, so that a refusal can name them.

use logos::Logos;

use crate::semantics::operators::{Binary, Comparison};

/// A token with its start and end.
pub(super) type Spanned = (u32, Token, u32);

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\f]+")]
#[logos(subpattern digits = r"[0-9](_?[0-9])*")]
#[logos(subpattern exponent = r"[eE][+-]?(?&digits)")]
#[logos(subpattern float = r"((?&digits)\.(?&digits)?|\.(?&digits))(?&exponent)?|(?&digits)(?&exponent)")]
#[rustfmt::skip]
pub(crate) enum Token {
    #[regex(r"[A-Za-z_][A-Za-z0-9_]*", priority = 1)] Name,
    /// Becomes a `Name` once its characters have been checked.
    #[regex(r"[A-Za-z_\u{80}-\u{10FFFF}][A-Za-z0-9_\u{80}-\u{10FFFF}]*", priority = 0)] WideName,
    #[regex(r"(?&digits)|0[xX](_?[0-9a-fA-F])+|0[oO](_?[0-7])+|0[bB](_?[01])+")] Integer,
    #[regex(r"(?&float)")] Float,
    #[regex(r"((?&float)|(?&digits))[jJ]")] Imaginary,

    // For strings and comments, logos finds the start and the lexer reads on.
    #[regex(r#"[rRuU]?['"]"#)] String,
    #[regex(r#"([bB][rR]?|[rR][bB])['"]"#)] Bytes,
    #[regex(r#"([fF][rR]?|[rR][fF])['"]"#)] FormatStart,
    #[token("#")] Comment,
    #[regex(r"\r\n?|\n")] Newline,
    #[regex(r"\\(\r\n?|\n)")] Continuation,

    // The lexer makes these itself.
    Indent, Dedent,
    /// All of `vars['path']`, where the literal has no prefix and no escape.
    Path,
    /// A `[` that may be a step of a plain name.
    Subscript,
    /// Stands where the lexer failed.
    Invalid,
    FormatText, FormatRawText, FormatEnd, FieldStart, FieldEnd, ConvertStr, ConvertRepr, ConvertAscii,

    #[token("if")] If,
    #[token("elif")] Elif,
    #[token("else")] Else,
    #[token("and")] And,
    #[token("or")] Or,
    #[token("not")] Not,
    #[token("in")] In,
    #[token("is")] Is,
    #[token("True")] True,
    #[token("False")] False,
    #[token("None")] None,
    #[token("vars")] Vars,
    #[regex("as|assert|async|await|break|class|continue|def|del|except|finally|for|from|global", priority = 4)]
    #[regex("import|lambda|nonlocal|pass|raise|return|try|while|with|yield", priority = 4)]
    #[token(":=")] #[token("...")] #[token("->")]
    Forbidden,

    #[token("(")] OpenParen,
    #[token(")")] CloseParen,
    #[token("[")] OpenBracket,
    #[token("]")] CloseBracket,
    #[token("{")] OpenBrace,
    #[token("}")] CloseBrace,
    #[token(",")] Comma,
    #[token(":")] Colon,
    #[token(";")] Semicolon,
    #[token(".")] Dot,
    #[token("=")] Assign,
    #[token("!")] Bang,
    #[token("+")] Plus,
    #[token("-")] Minus,
    #[token("~")] Tilde,
    #[token("*")] Star,
    #[token("**")] Power,

    #[token("/", |_| Binary::Divide)]
    #[token("//", |_| Binary::FloorDivide)]
    #[token("%", |_| Binary::Modulo)]
    #[token("@", |_| Binary::MatrixMultiply)]
    #[token("&", |_| Binary::And)]
    #[token("|", |_| Binary::Or)]
    #[token("^", |_| Binary::Xor)]
    #[token("<<", |_| Binary::ShiftLeft)]
    #[token(">>", |_| Binary::ShiftRight)]
    Operator(Binary),

    #[token("<", |_| Comparison::Less)]
    #[token("<=", |_| Comparison::LessOrEqual)]
    #[token(">", |_| Comparison::Greater)]
    #[token(">=", |_| Comparison::GreaterOrEqual)]
    #[token("==", |_| Comparison::Equal)]
    #[token("!=", |_| Comparison::NotEqual)]
    Comparer(Comparison),

    #[token("+=", |_| Binary::Add)]
    #[token("-=", |_| Binary::Subtract)]
    #[token("*=", |_| Binary::Multiply)]
    #[token("/=", |_| Binary::Divide)]
    #[token("//=", |_| Binary::FloorDivide)]
    #[token("%=", |_| Binary::Modulo)]
    #[token("**=", |_| Binary::Power)]
    #[token("@=", |_| Binary::MatrixMultiply)]
    #[token("&=", |_| Binary::And)]
    #[token("|=", |_| Binary::Or)]
    #[token("^=", |_| Binary::Xor)]
    #[token("<<=", |_| Binary::ShiftLeft)]
    #[token(">>=", |_| Binary::ShiftRight)]
    Augmenter(Binary),
}
