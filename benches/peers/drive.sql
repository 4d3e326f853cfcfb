-- The failures of each rule of tests/specs/drive.tspec, in a log that has a sample every 10 ms.
SET threads = 1;
WITH log AS (
  SELECT round(t * 1000)::BIGINT AS ms, car, speed, warning FROM '$LOG'
), windows AS (
  SELECT ms, car, warning,
    avg(speed) OVER (each_car RANGE 1000 PRECEDING) AS mean,
    max(CASE WHEN speed > 110 THEN ms END) OVER (each_car ROWS UNBOUNDED PRECEDING) AS last_fast,
    max(CASE WHEN speed > 110 THEN -10 ELSE ms END) OVER (each_car ROWS UNBOUNDED PRECEDING) AS last_slow,
    bool_or(warning) OVER (each_car RANGE BETWEEN 1 FOLLOWING AND 200 FOLLOWING) AS is_warned,
    lead(ms, 20) OVER each_car IS NOT NULL AS is_due
  FROM log WINDOW each_car AS (PARTITION BY car ORDER BY ms)
)
SELECT
  count(*) FILTER (ms - last_slow = 510 AND is_due AND NOT is_warned),
  -- A mean that is 120 but for rounding is no failure.
  count(*) FILTER (mean > 120 + 1e-9),
  count(*) FILTER (warning AND NOT coalesce(ms - last_fast <= 2000, false))
FROM windows;
