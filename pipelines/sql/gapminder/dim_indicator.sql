select
  indicator,
  replace(indicator, '_', ' ') as name,
  min(year) as first_year,
  max(year) as last_year,
  count(*) as facts
from gold.fact_indicator
group by indicator
