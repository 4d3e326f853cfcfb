-- The failures of each rule of tests/specs/drive.tspec, in a log that has a sample every 10 ms.
-- Running maxima are several times faster here than frames that lie ahead of their row.
SET threads = 1;
WITH log AS (
  SELECT round(t * 1000)::BIGINT AS ms, car, speed, warning FROM '$LOG'
), windows AS (
  SELECT ms, warning,
    avg(speed) OVER (each_car RANGE 1000 PRECEDING) AS mean,
    max(CASE WHEN speed > 110 THEN ms END) OVER (each_car ROWS UNBOUNDED PRECEDING) AS last_fast,
    max(CASE WHEN speed > 110 THEN -10 ELSE ms END) OVER (each_car ROWS UNBOUNDED PRECEDING) AS last_slow,
    max(CASE WHEN warning THEN ms ELSE -10 END)
      OVER (each_car ROWS BETWEEN UNBOUNDED PRECEDING AND 20 FOLLOWING) AS last_warning
  FROM log WINDOW each_car AS (PARTITION BY car ORDER BY ms)
)
SELECT
  count(*) FILTER (ms - last_slow = 510 AND last_warning <= ms),
  -- A mean that is 120 but for rounding is no failure.
  count(*) FILTER (mean > 120 + 1e-9),
  count(*) FILTER (warning AND NOT coalesce(ms - last_fast <= 2000, false))
FROM windows;
