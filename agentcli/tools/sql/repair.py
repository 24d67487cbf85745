def repaired(sql, database, linked, question):
    return sql
