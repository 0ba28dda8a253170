-- recency is 1 in the latest past year of each country's series, 2 in the one before, and null in a projection.
select
  indicator,
  geo,
  year,
  value,
  case
    when is_past then cast(row_number() over (partition by indicator, geo, is_past order by year desc) as int)
  end as recency
from (
  select indicator, geo, year, value, year < year(current_date) as is_past
  from silver.datapoints
  where value is not null
) as known
