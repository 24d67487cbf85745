"""The built-in functions of MySQL and MariaDB that only compute. Neither server can be asked which those are."""

_NAMES = """
abs acos add_months adddate addtime all any any_value ascii asin atan atan2 bin bin_to_uuid binary bit_and bit_count
bit_length bit_or bit_xor ceil ceiling char char_length character_length charset chr coalesce coercibility collation
compress concat concat_ws conv convert convert_tz cos cot crc32 crc32c cume_dist curdate current_date current_time
current_timestamp current_user curtime database date date_add date_format date_sub datediff day dayname dayofmonth
dayofweek dayofyear decode_oracle degrees dense_rank elt exp export_set extract extractvalue field find_in_set
first_value floor format format_bytes from_base64 from_days from_unixtime get_format greatest group_concat grouping
hex hour if ifnull inet6_aton inet6_ntoa inet_aton inet_ntoa insert instr interval is_ipv4 is_ipv6 is_uuid isnull lag
last_day last_value lcase lead least left length lengthb ln localtime localtimestamp locate log log10 log2 lower lpad
ltrim make_set makedate maketime md5 median microsecond mid minute mod month monthname natural_sort_key now nth_value
ntile nullif nvl nvl2 oct octet_length ord percent_rank percentile_cont percentile_disc period_add period_diff pi
point position pow power quarter quote radians rand rank regexp_instr regexp_like regexp_replace regexp_substr repeat
replace reverse right round row row_number rpad rtrim schema sec_to_time second sformat sha sha1 sha2 sign sin some
soundex space sqrt std stddev stddev_pop stddev_samp str_to_date strcmp subdate substr substring substring_index
subtime sysdate tan time time_format time_to_sec timediff timestamp timestampadd timestampdiff to_base64 to_char
to_days to_seconds trim truncate ucase uncompress unhex unix_timestamp upper user utc_date utc_time utc_timestamp uuid
uuid_to_bin var_pop var_samp variance version week weekday weekofyear weight_string year yearweek
"""
BUILT_IN = frozenset(_NAMES.split())
