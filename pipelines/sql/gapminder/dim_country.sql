select geo, name, iso_alpha2, region, income_group, is_un_state, latitude, longitude
from silver.countries
