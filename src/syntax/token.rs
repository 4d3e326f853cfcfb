//! The tokens. They carry no values: the parser reads those from the text at each token's span.

use logos::Logos;

use super::lexer;

/// Declares the tokens, and a table of the keywords.
macro_rules! tokens {
    (keywords { $($keyword:ident $word:literal)+ } symbols { $($symbol:ident $sign:literal)+ }) => {
        #[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
        #[logos(skip r"[\s\u{feff}\u{200b}]+")]
        pub(crate) enum Token {
            $(#[token($word)] $keyword,)+
            $(#[token($sign)] $symbol,)+

            #[regex(r"[A-Za-z_][A-Za-z0-9_]*")]
            #[token("`", lexer::quoted_name)]
            Name,
            #[regex("[0-9]", lexer::number)]
            Number,
            #[token("\"", lexer::string)]
            #[regex("r#*\"", lexer::raw_string)]
            String,
            #[token("b\"", lexer::string)]
            Bytes,
            #[token("#", lexer::requirement_id)]
            Id,
            #[token("//", lexer::line_comment)]
            #[token("/*", lexer::block_comment)]
            Comment,
        }

        pub(crate) const KEYWORDS: &[&str] = &[$($word,)+];
    };
}

tokens! {
    keywords {
        Action "action"  After "after"  Always "always"  And "and"  Any "any"  As "as"  At "at"
        Auto "auto"  Before "before"  Between "between"  Bounded "bounded"  Call "call"
        Check "check"  Columns "columns"  Confirm "confirm"  Const "const"  Cost "cost"
        Cover "cover"  Covers "covers"  Dbc "dbc"  Design "design"  Do "do"  Earlier "earlier"
        Else "else"  Emit "emit"  Enum "enum"  Event "event"  Every "every"  Exactly "exactly"
        Expect "expect"  Factor "factor"  Factors "factors"  False "false"  Final "final"
        Finally "finally"  Fn "fn"  For "for"  Forbid "forbid"  From "from"  Given "given"
        Group "group"  If "if"  Implies "implies"  In "in"  Include "include"  Initial "initial"
        Invalid "invalid"  Invariant "invariant"  Is "is"  Least "least"  Limit "limit"
        Line "line"  Log "log"  Machine "machine"  Matches "matches"  Most "most"  Needs "needs"
        Not "not"  Observe "observe"  Of "of"  On "on"  Or "or"  Priority "priority"
        Refines "refines"  Reorder "reorder"  Require "require"  Requirement "requirement"
        Reset "reset"  Rule "rule"  Same "same"  State "state"  Step "step"  Steps "steps"
        Strategy "strategy"  Strength "strength"  Suite "suite"  Tag "tag"  Test "test"
        Then "then"  Time "time"  Tolerance "tolerance"  True "true"  Try "try"  Type "type"
        Until "until"  Use "use"  Var "var"  Wait "wait"  When "when"  Where "where"
        Within "within"  Encoding "encoding"  Optional "optional"  Restarts "restarts"  Waive "waive"
        Parallel "parallel"  Signal "signal"  Raises "raises"  Record "record"  Walk "walk"
        Follow "follow"  Per "per"
    }
    symbols {
        OpenBrace "{"  CloseBrace "}"  OpenParenthesis "("  CloseParenthesis ")"
        OpenBracket "["  CloseBracket "]"  Comma ","  Colon ":"  Dot "."  Question "?"
        Arrow "->"  Through "..="  Assign "="  AddAssign "+="  SubtractAssign "-="  Equal "=="
        NotEqual "!="  Less "<"  LessOrEqual "<="  Greater ">"  GreaterOrEqual ">="  Bar "|"
        Caret "^"  Ampersand "&"  ShiftLeft "<<"  ShiftRight ">>"  Plus "+"  Minus "-"  Star "*"
        Slash "/"  Percent "%"
    }
}
