select year, year - year % 10 as decade, max(recency) is not null as is_past
from gold.fact_indicator
group by year
