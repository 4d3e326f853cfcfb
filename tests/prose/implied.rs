//! Conditions that have no "if", and the cues that give no graph.

use serde_json::{Value, json};

use super::support::Scratch;
use super::{assert_readings, import, sentences};

#[test]
fn time_and_order() {
    assert_readings(
        "The first time that the app starts, a tour is shown. :: [the app starts for the first time] => [a tour is shown]
        A tour is shown the first time the user opens the editor. :: [the user opens the editor for the first time] => [A tour is shown]
        On first launch the app shows a tour. :: [first launch] => [the app shows a tour]
        The cache shall be cleared on logout. :: [logout] => [The cache shall be cleared]
        In case of a timeout the request is repeated. :: [a timeout] => [the request is repeated]
        The door does not open until the train stops and the platform is clear. :: not ([the train stops] and [the platform is clear]) => not [The door opens]
        The lamp shall flash until the key is turned or until the door closes. :: not ([the key is turned] or [the door closes]) => [The lamp shall flash]
        The lamp shall flash until the key is turned and then go out. :: not [the key is turned] => [The lamp shall flash]
        If the alarm is armed, the siren shall sound until the code is entered. :: [the alarm is armed] and not [the code is entered] => [the siren shall sound]
        Not until the valve opens shall the pump start. :: [the valve opens] => [the pump shall start]
        Only after a successful payment is the order shipped. :: [a successful payment] => [the order is shipped]
        Only when the mode is the one selected, the lamp lights. :: [the mode is the one selected] => [the lamp lights]
        Before the valve opens, the pump shall not start. :: not [the valve opens] => not [the pump shall start]
        The editor shall ask for confirmation before deleting a file. :: [a file is deleted] => [The editor shall ask for confirmation]
        The user must sign in before she can post a comment. :: [The user signs in] => [she can post a comment]
        An order can be cancelled before it is shipped. :: not [it is shipped] => [An order can be cancelled]
        The account is locked after three failed attempts. :: [three failed attempts] => [The account is locked]
        The door shall close 5 s after the last passenger leaves. :: [5 s after the last passenger leaves] => [The door shall close]
        The server shall reply within 5 s after a request. :: timed
        The fan shall run during start-up and shutdown. :: [start-up] or [shutdown] => [The fan shall run]
        The fan shall run except during calibration. :: not [calibration] => [The fan shall run]
        The lamp is lit, while the door is open. :: [the door is open] => [The lamp is lit]
        In maintenance mode, the motor shall not run. :: [maintenance mode] => not [the motor shall run]",
    );
}

#[test]
fn means() {
    assert_readings(
        "By pressing the red button the user can end the call. :: [the red button is pressed] => [the user can end the call]
        The call can be ended by tapping on the red icon. :: [the red icon is tapped] => [The call can be ended]
        I can create a project by entering a name and clicking Save. :: [a name is entered] and [Save is clicked] => [I can create a project]
        The details open with a click on the row. :: [a click on the row] => [The details open]
        Clicking on \"Save\" should close the dialog. :: [\"Save\" is clicked] => [the dialog should be closed]
        Selecting a row takes the user to its details. :: [a row is selected] => [the user is taken to its details]",
    );
}

#[test]
fn restriction() {
    assert_readings(
        "Only an owner may delete a project. :: [an owner] => [may delete a project]
        Only owners and admins can rename a project. :: [owners] or [admins] => [can rename a project]
        Only users who are signed in can post. :: [users are signed in] => [users can post]
        If the project is archived, only an owner may delete it. :: [the project is archived] and [an owner] => [may delete it]
        A project can only be deleted by its owner. :: [its owner] => [A project can be deleted]
        The settings page is only visible to admins. :: [admins] => [The settings page is visible]
        The loader accepts only signed images. :: [images are signed] => [The loader accepts images]
        The user cannot continue without accepting the terms. :: not [the terms are accepted] => not [The user can continue]
        To post a comment, a user must be signed in. :: [a user is signed in] => [a user can post a comment]
        Deleting an account requires a password. :: [a password] => [Deleting an account]
        Users without a licence cannot export. :: not [Users have a licence] => not [Users can export]
        Files larger than 10 MB are rejected. :: [Files are larger than 10 MB] => [Files are rejected]
        No user who is banned shall post. :: [a user is banned] => not [a user shall post]",
    );
}

#[test]
fn dependence_and_cause() {
    assert_readings(
        "Depending on whether the door is open, the lamp lights. :: [the door is open] => [the lamp lights]
        The fee depends on the weight of the parcel. :: [the weight of the parcel] => [The fee]
        A wrong PIN shall result in an error message. :: [A wrong PIN] => [an error message]
        Changes to the profile trigger an email. :: [Changes to the profile] => [an email]
        Exceeding the limit causes the request to be rejected. :: [the limit is exceeded] => [the request is rejected]
        The alarm is triggered by smoke or heat. :: [smoke] or [heat] => [The alarm]
        The buffer overflows, causing the link to reset. :: [The buffer overflows] => [the link resets]
        Three failed attempts lock the account. :: [Three failed attempts] => [the account is locked]",
    );
}

/// The one output that the generated tests expect where the one input is false, and where it is true.
fn expected(text: &str) -> [bool; 2] {
    let only = |fields: &Value| {
        let [value] = fields.as_object().unwrap().values().collect::<Vec<_>>()[..] else {
            panic!("{text}: {fields}")
        };
        value.as_bool().unwrap()
    };
    let suites = Scratch::new()
        .write("a.txt", text)
        .tspec(&["gen", "a.txt", "--emit", "json"])
        .succeeds()
        .json();
    let tests = suites["suites"][0]["tests"].as_array().unwrap();
    [false, true].map(|input| {
        let mut steps = tests.iter().map(|test| &test["steps"][0]);
        let step = steps.find(|step| only(&step["inputs"]) == input).unwrap();
        let [check] = &step["expect"].as_array().unwrap()[..] else { panic!("{text}: {step}") };
        !check["text"].as_str().unwrap().starts_with("not ")
    })
}

#[test]
fn the_tests_expect_what_the_sentence_says() {
    for (text, outputs) in [
        ("The door shall not open until the train stops.", [false, true]),
        ("The lamp shall flash until the key is turned.", [true, false]),
        ("The pump shall not start before the valve opens.", [false, true]),
        ("An order can only be changed before it is shipped.", [true, false]),
        ("Only an owner may delete a project.", [false, true]),
        ("The form cannot be submitted without a name.", [false, true]),
        ("A sensor fault shall not cause the engine to stop.", [false, false]),
        ("Pressing Escape shall not close the dialog.", [false, false]),
    ] {
        assert_eq!(expected(text), outputs, "{text}");
    }
}

#[test]
fn only_forbids_what_another_sentence_asks_for() {
    for limit in
        ["The door shall open only during a stop.", "The door shall only open after a stop."]
    {
        import("a.txt", &format!("{limit} If the button is pressed, the door shall open."), &[])
            .says("is both asked for and forbidden");
    }
}

#[test]
fn a_cue_that_gives_no_cause_is_listed() {
    for (text, kind, cues) in [
        (
            "The heater shall be disabled before the cover is removed.",
            "unconditional",
            json!(["before"]),
        ),
        ("The shop shall ship orders placed before noon.", "unconditional", json!(["before"])),
        ("The fan shall run even during calibration.", "unconditional", json!(["during"])),
        (
            "The system shall protect the data by encrypting it.",
            "unconditional",
            json!(["by encrypting"]),
        ),
        ("The fee does not depend on the weight.", "unconditional", json!(["depend on"])),
        ("Dust may cause a short circuit.", "unconditional", json!(["cause"])),
        ("The name (if known) is shown.", "unconditional", json!(["(if known)"])),
        (
            "If it rains, the shop shall ship orders placed before noon.",
            "conditional",
            json!(["before"]),
        ),
        ("If the tank is dry.", "not-understood", json!(["If"])),
        ("문이 닫히기 전에 경고음을 울린다.", "unconditional", json!(["전에"])),
        ("사용자 등급에 따라 할인율을 적용한다.", "unconditional", json!(["등급에 따라"])),
        ("인증이 완료될 때까지 문을 열지 않는다.", "unconditional", json!(["때까지"])),
        ("문이 열리면 관리자에게만 알린다.", "conditional", json!(["관리자에게만"])),
    ] {
        let run = import("a.txt", text, &["--emit", "json"]);
        let found = run.json();
        assert_eq!(
            (&found["sentences"][0]["kind"], &found["sentences"][0]["unread_cues"]),
            (&json!(kind), &cues),
            "{text}"
        );
        assert_eq!(found["summary"]["with-unread-cues"], 1);
        run.says(&format!("`{}`", cues[0].as_str().unwrap()))
            .says("1 with a cue that was not read");
    }
}

#[test]
fn a_word_in_another_sense_and_a_cue_that_was_read_are_not_listed() {
    let plain =
        "The controller shall trigger the alarm. The unit shall restart without losing data.
        Only one session shall be active. The field is read only. For example, the price is hidden.
        As a user, I want to export my data so that I can keep it. 화면을 3초 동안 표시한다.";
    for found in sentences("a.txt", plain) {
        assert_eq!(
            (&found["kind"], &found["warnings"]),
            (&json!("unconditional"), &json!([])),
            "{found}"
        );
    }
    let read = "The door shall only open if it is safe or if the key is turned.
        The server shall reply within 5 s after a request. 속도가 10 미만인 경우에만 문을 연다.
        문이 열린 경우 또는 창이 열린 경우 등을 켠다. 그렇지 않은 경우 등을 끈다.";
    for found in sentences("a.txt", read) {
        assert_eq!(found["unread_cues"], json!([]), "{found}");
    }
}
