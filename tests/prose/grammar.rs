//! One construction to a sentence.

use super::{assert_readings, import};

#[test]
fn english() {
    assert_readings(
        "If the door is open and no key is present, the alarm sounds. :: [the door is open] and not [a key is present] => [the alarm sounds]
        The pump shall run unless the tank is dry. :: not [the tank is dry] => [The pump shall run]
        While the car is moving, when the door opens, the lamp shall flash. :: [the car is moving] and [the door opens] => [the lamp shall flash]
        If the left and right sensors are covered the wiper stops. :: [the left sensor is covered] and [the right sensor is covered] => [the wiper stops]
        If neither the brake nor the clutch is pressed, the engine shall not start. :: not [the brake is pressed] and not [the clutch is pressed] => not [the engine shall start]
        If either the door is open or the hood is open and the key is absent, the horn sounds. :: ([the door is open] or [the hood is open]) and [the key is absent] => [the horn sounds]
        If the speed is 120 km/h or more, the gong shall sound. :: [the speed is 120 km/h or more] => [the gong shall sound]
        If the user opens or closes the lid, the unit shall beep and log the event. :: [the user opens the lid] or [the user closes the lid] => [the unit shall beep], [the unit shall log the event]
        The valve shall, if the file doesn't exist, stay shut. :: not [the file exists] => [The valve shall stay shut]
        In case of fire or smoke, the doors shall unlock. :: [fire] or [smoke] => [the doors shall unlock]
        Should the pump fail, the siren shall sound. :: [the pump fails] => [the siren shall sound]
        The system shall check if the file exists. :: unconditional
        The server responds within 10 ms of a request. :: timed
        If the tank is dry. :: not-understood",
    );
}

#[test]
fn korean() {
    assert_readings(
        "버튼을 눌렀으면 불을 꺼야 한다. :: [버튼을 누르다] => [불을 끄다]
        주변이 어두우면 전조등을 켠다. :: [주변이 어둡다] => [전조등을 켜다]
        문이 닫히지 않거나 열쇠가 없으면 경보를 울린다. :: not [문이 닫히다] or not [열쇠가 있다] => [경보를 울리다]
        사용자가 관리자가 아닌 경우 파일을 삭제해서는 안 된다. :: not [사용자가 관리자이다] => not [파일을 삭제하다]
        신호를 받지 못할때 재시도한다. :: not [신호를 받다] => [재시도하다]
        좌측 및 우측 센서가 가려지면 와이퍼가 멈춘다. :: [좌측 센서가 가려지다] and [우측 센서가 가려지다] => [와이퍼가 멈추다]
        문이 열렸지만 열쇠가 있으면 등을 켠다. :: [문이 열리다] and [열쇠가 있다] => [등을 켜다]
        시스템은 충돌 감지시 문을 연다. :: [충돌 감지하다] => [시스템은 문을 열다]
        차량이 주행하는 동안 영상을 숨긴다. :: [차량이 주행하다] => [영상을 숨기다]
        A가 입력되었던들 B가 출력된다. :: not [A가 입력되다] => [B가 출력되다]
        시스템은 경고 화면 측면 재고 목록을 3초 동안 표시한다. :: unconditional",
    );
}

#[test]
fn every_conditional_ending_of_the_paper_is_one() {
    let endings = [
        "되면",
        "되거든",
        "되어야",
        "된다면",
        "된들",
        "되다가",
        "되든지",
        "되려면",
        "되거드면",
        "되거들랑",
        "된대서야",
        "되고야",
    ];
    let cases = endings.map(|ending| {
        format!("A가 입력{ending} B가 출력된다. :: [A가 입력되다] => [B가 출력되다]")
    });
    assert_readings(&cases.join("\n"));
}

#[test]
fn an_ambiguity_is_shown_both_ways() {
    import("a.txt", "If A is on and B is on or C is on, the lamp lights.", &[])
        .says(r#"read as: ("A is on" and "B is on") or "C is on""#)
        .says(r#"may also mean: "A is on" and ("B is on" or "C is on")"#)
        .says(
            "1 sentence: 1 conditional, 0 timed, 0 not conditional, 0 not understood; 1 ambiguous",
        );
}

#[test]
fn comparisons_share_a_number_and_deadlines_are_rules() {
    let text = "If the speed exceeds 120, the gong sounds within 10 ms. Otherwise, the lamp lights.
        If the speed is between 10 and 20 km/h, the fan runs.
        속도가 120 이상이면 경고한다.
        전압이 3.5V보다 낮거나 같으면 충전한다.";
    let spec = import("a.txt", text, &[]).stdout;
    for part in [
        "when speed > 120",
        "else lamp_lights",
        "speed >= 10 and speed <= 20",
        "속도 >= 120",
        "전압 <= 3.5",
        "expect GongSounds within 10ms",
    ] {
        assert!(spec.contains(part), "{part} is not in {spec}");
    }
}

#[test]
fn operators_join_conditions_and_a_time_may_have_several_units() {
    let text = "If the height > 5 && the width < 3, the gate shall close.
        If rpm > 5 || temp < 3, the fan shall run.
        If the door opens, the lamp shall light within 1 min 30 s.
        If the key is turned, the motor shall start within 2 minutes and 30 seconds.";
    let spec = import("a.txt", text, &[]).stdout;
    for part in ["height > 5 and width < 3", "rpm > 5 or temp < 3", "within 90s", "within 150s"] {
        assert!(spec.contains(part), "{part} is not in {spec}");
    }
}
