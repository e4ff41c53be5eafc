//! Which code counts as deciding access, and so weighs more.

use acm_faults::is_about_access;

#[test]
fn admin_counts_only_where_it_starts_a_word() {
    let cases = [
        ("user.isAdmin", true),
        ("role === 'admin'", true),
        ("Role.SUPER_ADMIN", true),
        ("hasPermission(user)", true),
        ("loadMinutes > 1", false),
        ("sport === 'badminton'", false),
    ];
    for (code, expected) in cases {
        assert_eq!(is_about_access(code), expected, "{code}");
    }
}
