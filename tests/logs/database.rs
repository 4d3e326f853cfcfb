//! What a DBC file gives besides signals: names for values, and J1939's parameter groups.

use crate::can::{run_with_database, with_database};
use crate::{counts, judge};

const GEARBOX: &str = r#"BO_ 256 Box: 3 Ecu
 SG_ Gear : 0|8@1- (1,0) [0|0] "" Ecu
 SG_ Level : 8|8@1+ (0.1,-5) [0|0] "" Ecu
 SG_ Door : 16|8@1+ (1,0) [0|0] "" Ecu

VAL_ 256 Gear 0 "Park" 3 "Drive" 5 "Reserved" 6 "Reserved" 255 "Not available" ;
VAL_ 256 Level 53 "Low" ;
VAL_ 256 Door 1 "Drive" ;
"#;

#[test]
fn a_value_table_names_the_values_of_its_own_signal() {
    let log = "(1.0) can0 100#000000\n(2.0) can0 100#033500\n(3.0) can0 100#FF0001\n";
    let conditions = [
        ("m.Gear == Drive", 1),
        ("m.Gear == 3", 1),
        ("Drive != Gear", 2),
        ("m.Gear in [Park, Drive]", 2),
        ("m.Gear > Park", 1),
        ("m.Gear == Not_available and m.Gear == \"Not available\" and m.Gear == -1", 1),
        ("m.Level == Low and m.Level == 0.3", 1),
        ("m.Door == Drive and last(Box).Gear == Drive", 1),
        ("m.Gear == Drive and old(m.Gear, 9) == Park", 1),
    ];
    let rule = |(index, (condition, _))| {
        format!("rule r{index} {{ when m: Box where {condition} then check true }}\n")
    };
    let rules: String = conditions.into_iter().enumerate().map(rule).collect();
    assert_eq!(with_database(GEARBOX, &rules, log), conditions.map(|(_, count)| [count, 0, 0]));

    let run = |condition| run_with_database(GEARBOX, &rule((0, (condition, 0))), log).exits(1);
    run("m.Gear == Drve").says("unknown value `Drve`").says("did you mean `Drive`?");
    run("m.Door == Park").says("unknown value `Park`");
    run("m.Gear == Reserved").says("write `in [5, 6]`");
    let own =
        "const Drive = 0  rule r { when m: Box where Gear == Drive then check m.Level == -5 }";
    assert_eq!(with_database(GEARBOX, own, log), [[1, 0, 0]]);
}

/// The ids are 0x0CF004FE, 0x18EF00FE, 0x18FEF100, 0x18FEF10F and 0x18FF0001.
const TRUCK: &str = r#"BO_ 2364540158 EEC1: 8 Ecu
 SG_ pgn : 0|8@1+ (1,0) [0|0] "" Ecu

BO_ 2565800190 Private: 8 Ecu

BO_ 2566844672 OfEngine: 8 Ecu

BO_ 2566844687 OfRetarder: 8 Ecu

BO_ 2566848513 Plain: 8 Ecu

BA_DEF_ BO_ "VFrameFormat" ENUM "StandardCAN","ExtendedCAN","reserved","J1939PG";
BA_DEF_DEF_ "VFrameFormat" "J1939PG";
BA_ "VFrameFormat" BO_ 2364540158 3;
BA_ "VFrameFormat" BO_ 2566848513 1;
"#;

#[test]
fn a_j1939_message_is_matched_by_its_parameter_group() {
    let ids = "0CF00400 18F00421 0DF00400 18EF2A05 18FEF100 0CFEF10F 18FEF10F 18FF0001 18FF0002";
    let log: String = ids.split(' ').map(|id| format!("(1.0) can0 {id}#07\n")).collect();
    let rules = "
        rule engine { when m: EEC1 then check m.source in [0, 0x21] and m.destination == 255 and m.pgn == 7 }
        rule private { when m: Private then check m.source == 5 and m.destination == 0x2A }
        rule first { when OfEngine then check true }
        rule second { when OfRetarder then check true }
        rule plain { when Plain then check true }";
    assert_eq!(with_database(TRUCK, rules, &log), [2, 1, 1, 2, 1].map(|count| [count, 0, 0]));

    let in_parts = |group| format!("{log}(2.0) can0 1CECFF00#200E0002FF{group}00\n");
    run_with_database(TRUCK, rules, &in_parts("CAFE")).succeeds();
    run_with_database(TRUCK, rules, &in_parts("00EF")).exits(3).says("comes in several frames");
}

#[test]
fn an_event_of_one_s_own_has_its_bus_and_its_j1939_addresses() {
    let spec = r#"log Can { event Engine(source: Int) when pgn == 61444 }
        rule named { when e: Engine where e.bus == "can0" then check e.source == 3 }
        rule bare { when Engine where bus != "can0" then check true }
        rule apart per bus { then expect Engine every 1s tolerance 0s }"#;
    let log = "(1.0) can0 0CF00403#\n(1.0) can1 0CF00404#\n(2.0) can0 0CF00403#\n(2.0) can1 0CF00404#\n(2.0) can0 004#\n";
    assert_eq!(counts(&judge(spec, log)), [[2, 0, 0]; 3]);
}
