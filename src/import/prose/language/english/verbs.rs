//! The common verbs of technical English and their forms. An unlisted verb is still found after an
//! auxiliary, or by its ending and its neighbours.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::super::words::is_among;

/// Seldom nouns.
const VERBS: &str = "accelerate accept accumulate achieve acknowledge acquire activate adapt add adjust
    admit affect agree allocate allow alter analyse analyze announce appear append apply approve arise
    arrive ask assert assess assign associate assume attach authenticate authorise authorize avoid
    become begin behave believe belong bind blink bring build buy calculate calibrate cancel carry
    cease choose classify collect collide combine come communicate compare compile complete comply
    compress compute conduct configure confirm conform connect consider consist constitute consume
    contain continue convert cool create deactivate decelerate decide declare decode decrypt define
    degrade delete deliver demonstrate deny depend deploy derive describe destroy detach detect
    determine develop deviate differ disable disappear disarm discard disconnect discover disengage
    dismiss distribute divide draw eject elapse eliminate emit enable encode encounter encrypt
    energise energize enforce engage ensure enter equal erase establish evaluate examine exceed
    exclude execute exist expand expect expire expose extend extinguish extract fail fall fetch fill
    find finish follow forbid forget generate get give go grow happen hear hide identify ignore
    illuminate implement improve include indicate inform inhibit initialise initialize initiate
    inject insert inspect install integrate introduce invalidate invoke involve isolate join keep
    know learn leave let lie listen locate lose maintain make manage meet melt migrate modify mute
    navigate notify observe obtain occupy occur omit open operate overheat override overwrite parse
    pay perform persist populate precede preclude predict prepare preserve prevent proceed produce
    prohibit propose protect prove provide publish put quit raise reach react receive recognise
    recognize recommend reconnect recover redirect reduce refer reflect refresh refuse reject reload
    remain remember remind remove render renew reopen replace represent require resend resolve
    respond restore restrict resume retain retract retransmit retrieve reveal revert revoke rotate
    satisfy save say see seem select sell send serve shut simulate speak specify spend stay submit
    subscribe succeed suggest suppress surpass suspend synchronise synchronize take tell terminate
    think transform translate transmit treat try understand undo unlock unplug utilise utilize
    validate vary verify vibrate violate want warn withdraw write";

/// As often nouns or adjectives.
const NOUN_VERBS: &str = "abort access act address advance alert answer approach archive arm attempt audit
    beep block blow boot brake break broadcast buffer cache call capture cause change charge check
    clean clear click climb close command commit control copy correct count cover crash cross cut
    decline decrease decrement delay deposit design dial dim discharge dispatch dispense display document
    download drag drain drift drive drop edit email empty end estimate exchange exit experience export
    feed filter fire fit flag flash flow flush fly force format forward freeze function grant halt
    handle hang heat help highlight hit hold hover import increase increment input interrupt issue
    label land last latch launch lead leak lift light limit link list load lock log look loop lower
    map mark match mean measure merge miss monitor mount move need offer order output overflow overlap
    own park pass pause permit pick place plan play plug point poll pop post power present press print
    process produce program prompt pull pump purchase push query queue rain read reboot record
    register release repair repeat reply report request reserve reset restart result retry return
    reverse review ring rise roll route run sample scan schedule scroll search sense set share shift
    shine ship show sign signal skip sleep slip slow sort sound spin split stall stand start step stop
    store supply support swap swipe switch tap target test tick time toggle touch track transfer transition
    travel trigger trip turn type update upgrade upload use view visit wait wake watch work yield";

/// They make a whole predicate without an object.
const INTRANSITIVE: &str = "abort accelerate appear arise arrive beep blink boot cease continue crash
    decrease disappear drop elapse end exist exit expire fail fall finish flash freeze halt happen
    increase occur overflow overheat pause persist proceed rain reboot recover respond restart resume
    ring rise run sleep sound stall stop succeed terminate vibrate wait work";

/// Base, past and participle.
const IRREGULAR: &str = "arise arose arisen become became become begin began begun bind bound bound
    blow blew blown break broke broken bring brought brought broadcast broadcast broadcast
    build built built buy bought bought choose chose chosen come came come cut cut cut draw drew drawn
    drive drove driven fall fell fallen feed fed fed find found found fly flew flown
    forbid forbade forbidden forget forgot forgotten freeze froze frozen get got got give gave given
    go went gone grow grew grown hang hung hung hear heard heard hide hid hidden hit hit hit
    hold held held keep kept kept know knew known lead led led leave left left let let let
    light lit lit lose lost lost make made made mean meant meant meet met met
    override overrode overridden overwrite overwrote overwritten pay paid paid put put put
    quit quit quit read read read resend resent resent reset reset reset ring rang rung
    rise rose risen run ran run say said said see saw seen sell sold sold send sent sent set set set
    shine shone shone show showed shown shut shut shut sleep slept slept speak spoke spoken
    spend spent spent spin spun spun split split split stand stood stood take took taken
    tell told told think thought thought understand understood understood undo undid undone
    wake woke woken withdraw withdrew withdrawn write wrote written";

/// Longer verbs whose last consonant is doubled.
const STRESSED_LAST: &str =
    "admit begin commit control emit forbid forget format input occur omit output
    overlap permit program refer reset retransmit submit transfer transmit unplug";

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Verb {
    pub base: &'static str,
    pub is_also_noun: bool,
    pub is_base: bool,
    /// The third person singular.
    pub is_third: bool,
    pub is_past: bool,
    pub is_participle: bool,
    pub is_gerund: bool,
}

impl Verb {
    pub fn of(word: &str) -> Option<Self> {
        static FORMS: LazyLock<HashMap<String, Verb>> = LazyLock::new(|| {
            let mut forms = HashMap::new();
            for (list, is_also_noun) in [(VERBS, false), (NOUN_VERBS, true)] {
                for base in list.split_whitespace() {
                    let blank = Verb { base, is_also_noun, ..Verb::default() };
                    let (past, participle) = past_forms(base);
                    forms.entry(base.to_owned()).or_insert(blank).is_base = true;
                    forms.entry(third_person(base)).or_insert(blank).is_third = true;
                    forms.entry(past).or_insert(blank).is_past = true;
                    forms.entry(participle).or_insert(blank).is_participle = true;
                    forms.entry(suffixed(base, "ing")).or_insert(blank).is_gerund = true;
                }
            }
            forms
        });
        FORMS.get(word).copied()
    }

    pub fn is_intransitive(self) -> bool {
        is_among(self.base, INTRANSITIVE)
    }
}

fn is_vowel(character: char) -> bool {
    "aeiou".contains(character)
}

fn without_consonant_y(base: &str) -> Option<&str> {
    base.strip_suffix('y').filter(|stem| !stem.ends_with(is_vowel))
}

pub(super) fn third_person(base: &str) -> String {
    match without_consonant_y(base) {
        _ if base == "have" => "has".to_owned(),
        Some(stem) => format!("{stem}ies"),
        None if ["s", "x", "z", "ch", "sh", "o"].iter().any(|end| base.ends_with(end)) => {
            format!("{base}es")
        }
        None => format!("{base}s"),
    }
}

/// The past and the participle.
pub(super) fn past_forms(base: &str) -> (String, String) {
    static TABLE: LazyLock<Vec<&str>> = LazyLock::new(|| IRREGULAR.split_whitespace().collect());
    if let Some(forms) = TABLE.chunks(3).find(|forms| forms[0] == base) {
        return (forms[1].to_owned(), forms[2].to_owned());
    }
    let past = match without_consonant_y(base) {
        _ if base == "have" => "had".to_owned(),
        Some(stem) => format!("{stem}ied"),
        None => suffixed(base, "ed"),
    };
    (past.clone(), past)
}

fn suffixed(base: &str, suffix: &str) -> String {
    let stem = base.trim_end_matches(|last| !is_vowel(last));
    let last = &base[stem.len()..];
    let is_short = base.matches(is_vowel).count() == 1 && last.len() == 1 && !"wxy".contains(last);
    match base.strip_suffix('e') {
        Some(stem) if suffix == "ed" || !stem.ends_with('e') => format!("{stem}{suffix}"),
        _ if is_short || is_among(base, STRESSED_LAST) => format!("{base}{last}{suffix}"),
        _ => format!("{base}{suffix}"),
    }
}
