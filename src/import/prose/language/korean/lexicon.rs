//! Korean word classes. Most verbs of a specification are a noun with 하다 or 되다 and need no entry;
//! these are the native stems, and the nouns that look like a stem with an ending.

/// They make a predicate of whatever stands before them.
pub(super) const SUFFIXES: &str = "하 되 시키 받 있 없 않 이";

pub(super) const REGULAR: &str = "가 가지 가리 가리키 가져오 갖 갖추 같 거치 건너뛰 건드리 걸 걸리 겹치 고치 구하 그리 그치
    기다리 기울 길 깊 깜박이 깜빡이 깨 깨우 깨지 꺼내 꺼지 꽂 꽂히 끄 끊 끊기 끌 끝나 끝내 끼 끼우 나 나가 나누 나쁘 나오 나타나 나타내
    남 남기 낮 낮추 내 내려가 내리 내보내 넓 넘 넘기 넘어서 넘치 넣 높 높이 놓 놓이 놓치 눌리 느리 늘 늘리 늘어나 늦 늦추 다루 닫 닫히
    달리 담 담기 당기 닿 더하 덮 돌 돌리 되돌리 두 드러나 들 들리 들어가 들어오 떠나 떨어지 떼 뛰 뜨 띄우 마치 막 막히 만나 만들 많 말
    맞 맞추 머물 먹 먹이 멀 멈추 모으 모이 모자라 묶 미치 믿 밀 밀리 바꾸 바뀌 밝 밝히 밟 밟히 버리 벗어나 보 보내 보이 불러오 붙 붙이 비
    비우 빠지 빼 살 살피 새 생기 서 세우 속하 숨 숨기 식 식히 싶 쌓 쌓이 쓰 쓰이 씌우 아니 알 알리 앉 앉히 어기 얻 없애 여기 열 열리 오
    올라가 올리 옮기 옳 울 울리 움직이 이루 일어나 일으키 읽 읽히 잃 입 잊 작 잠그 잠기 잡 잡히 잘리 적 접 접히 좁 좋 주 죽 줄 줄이
    줄어들 지 지나 지우 지키 짧 차 찾 채우 치 커지 켜 켜지 크 타 터지 틀리 펴 펼치 풀 풀리 흔들리 따르 치르";

/// Stems that change before a vowel, by the letter that changes.
pub(super) const IRREGULAR_B: &str =
    "가깝 가볍 눕 덥 돕 뜨겁 무겁 새롭 쉽 어둡 어렵 줍 차갑 춥 더럽 자유롭 시끄럽";
pub(super) const IRREGULAR_D: &str = "걷 깨닫 듣 묻 싣";
pub(super) const IRREGULAR_S: &str = "긋 낫 붓 잇 젓 짓";
pub(super) const IRREGULAR_H: &str = "그렇 이렇 까맣 노랗 빨갛 파랗 하얗";
pub(super) const IRREGULAR_REU: &str =
    "가르 거르 고르 기르 누르 다르 마르 머무르 모르 부르 빠르 오르 올바르 이르 자르 흐르";

/// Passive or causative, and then the plain verb.
pub(super) const PASSIVES: &str = "열리 열 닫히 닫 눌리 누르 밟히 밟 잠기 잠그 끊기 끊 막히 막 잡히 잡 읽히 읽 쓰이 쓰 놓이 놓 쌓이 쌓
    걸리 걸 풀리 풀 밀리 밀 들리 듣 잘리 자르 바뀌 바꾸 담기 담 꽂히 꽂 접히 접 꺼지 끄 켜지 켜 깨지 깨";
pub(super) const CAUSATIVES: &str = "먹이 먹 앉히 앉 깨우 깨 세우 서 식히 식 돌리 돌 끝내 끝나";

/// Also as the end of a compound. A noun such as 측면 needs no entry: the ending is 으면 after a consonant.
pub(super) const NOUNS: &str = "화면 표면 후면 도면 노면 계면 휴면 경사면 좌면 비대면 경고 재고 참고 창고 최고 광고 권고 예고 공고 금고 냉장고
    입고 출고 잔고 비고 차고 로고 사고 신고 보고 제한 권한 상한 하한 기한 무한 최소한 최대한 역할 분할 포함 결함 책임 프레임 타임 확인
    승인 원인 요인 로그인 라인 도메인 파일 메일 동일 이해 피해 방해 손해 침해 오해";

/// Nouns, unless a word with a case particle comes before.
pub(super) const HOMOGRAPHS: &str =
    "가면 내면 서면 지면 수면 사면 배면 대면 외면 저면 구면 이면 라면 하면";

/// They end like a particle.
pub(super) const UNMARKED: &str = "추가 증가 평가 허가 불가 국가 부가 단가 인가 참가 길이 높이 깊이 넓이 없이 같이 많이 전이 결과 초과 통과
    경과 효과 부과 성과 하나 또는 혹은 안테나 코로나 그러나 얼마나 언제나 누구나 마을 가을";

/// Connective in form, but postpositions or adverbs in use.
pub(super) const POSTPOSITIONS: &str = "위해서 대해서 통해서 의해서 관해서 인해서 따라서 있어서 의하면 왜냐하면 말하면 그러면 그리고 하지만 그렇지만
    비롯하고 제외하고 말고";

/// With 시 they are verbs, and may be written as one word with it.
pub(super) const ACTIONS: &str = "발생 감지 검출 수신 송신 전송 입력 출력 실패 성공 완료 종료 시작 초과 도달 요청 선택 클릭 변경 삭제 생성 등록
    저장 접속 연결 해제 실행 호출 주행 정차 정지 충전 방전 제동 가속 감속 작동 동작 충돌 진입 이탈 만료 복구 부팅 로그인 로그아웃 인증 취소 확인
    사용 설정 누락 손실 상실 차단 개방 전환 조회 수정 검색 결제 승인 거부 초기화 활성화 불일치 일치 경과 저하 상승 하강 후진 시동 인가 탐지";

pub(super) const STATES: &str =
    "오류 에러 고장 장애 비상 이상 정전 화재 과열 필요 미만 이하 타임아웃";

/// They qualify the noun that ends a list: 좌측 및 우측 센서.
pub(super) const MODIFIERS: &str = "좌 우 좌측 우측 왼쪽 오른쪽 전방 후방 앞 뒤 앞쪽 뒤쪽 상단 하단 내부 외부 주 보조 최소 최대 운전석 조수석";

/// They relate the members of a list, and say nothing of each alone.
pub(super) const COLLECTIVE: &str =
    "같 다르 일치하 불일치하 동일하 비교하 충돌하 연결되 연결하 겹치 통신하";
