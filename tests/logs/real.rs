//! Public logs, with verdicts that were worked out by other means.

use serde_json::Value;

use crate::support::{data, root};
use crate::{counts, judge};

fn read(spec: &str, log: &str) -> Value {
    judge(spec, std::fs::read(data().join("logs").join(log)).unwrap())
}

fn worked(name: &str) -> String {
    std::fs::read_to_string(root().join("tests/specs").join(name)).unwrap()
}

#[test]
#[ignore = "needs the reference data in TSPEC_DATA"]
fn verdicts_are_the_known_ones() {
    assert_eq!(counts(&read(&worked("sshd.tspec"), "OpenSSH_2k.log")), [[96, 16, 1]]);
    assert_eq!(
        counts(&read(&worked("car.tspec"), "car_candump.log")),
        [[2228, 506, 0], [2734, 0, 0]]
    );
    let spec = r#"
        log Nova {
            line r"^\S+ (?<time>\S+ \S+) \d+ (?<level>\w+) (?<message>.*)$"
            time time in "%Y-%m-%d %H:%M:%S%.f"
            event Claimed(instance: String) when message matches r"\[instance: (?<instance>[^\]]+)\] Claim successful"
            event Spawned(instance: String) when message matches r"\[instance: (?<instance>[^\]]+)\] Instance spawned successfully"
        }
        rule spawns { when c: Claimed then expect s: Spawned where s.instance == c.instance within 20s }
    "#;
    assert_eq!(counts(&read(spec, "OpenStack_2k.log")), [[6, 15, 0]]);
}

#[test]
#[ignore = "needs the reference data in TSPEC_DATA"]
fn every_record_of_the_other_logs_is_read() {
    for (log, format, events, is_sorted) in [
        (
            "Apache_2k.log",
            r#"reorder 2s line r"^\[(?<time>[^\]]+)\]" time time in "%a %b %d %H:%M:%S %Y""#,
            2000,
            true,
        ),
        (
            "Zookeeper_2k.log",
            r#"reorder all line r"^(?<time>\S+ \S+) - " time time in "%F %T,%f""#,
            2000,
            true,
        ),
        (
            "HealthApp_2k.log",
            r#"line r"^(?<time>[^|]+)\|" time time in "%Y%m%d-%H:%M:%S:%L""#,
            2000,
            false,
        ),
        ("OpenSSH_2k.log", "line SYSLOG time time in SYSLOG_TIME", 2000, false),
        ("vector_logfile.asc", "", 12, false),
    ] {
        // The ASC file has frames of two buses.
        let condition = if format.is_empty() { "has(bus)" } else { "true" };
        let verdicts = read(
            &format!(
                "use std.logs log L {{ {format} event E() when {condition} }} rule r {{ when E then check true }}"
            ),
            log,
        );
        assert_eq!(counts(&verdicts), [[events, 0, 0]], "{log}");
        assert_eq!(verdicts["notes"].as_array().unwrap().len(), usize::from(is_sorted), "{log}");
    }
}

#[test]
#[ignore = "needs the reference data in TSPEC_DATA"]
fn a_car_s_database_decodes_its_log() {
    let database = data().join("logs/car_candump.dbc");
    let spec = format!(
        "log Can {{ dbc {database:?} event Raw(rpm: Int = byte(2) + 256 * (byte(3) % 64)) when id == 0x140 }}
        rule same {{ when r: Raw then check r.rpm == last(ID_140).RPM and last(ID_140).THROTTLE in 0..=100 }}"
    );
    assert_eq!(counts(&read(&spec, "car_candump.log")), [[2735, 0, 0]]);
}
