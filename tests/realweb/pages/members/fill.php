<?php define('WP_INSTALLING', true); function wp_new_blog_notification() {}
require 'www/wp-load.php'; require_once ABSPATH . 'wp-admin/includes/upgrade.php';
wp_install('River Trust', 'editor', 'editor@river.example', true, '', $argv[1]);
foreach (['show_avatars' => 0, 'posts_per_page' => 4, 'permalink_structure' => '/%postname%/', 'rewrite_rules' => ''] as $k => $v) update_option($k, $v);
for ($n = 0; $n < 6; $n++) {
    $id = wp_insert_post(['post_title' => "Minutes $n", 'post_name' => "minutes-$n", 'post_status' => $n % 2 ? 'private' : 'publish', 'post_author' => 1,
                          'post_content' => $n % 2 ? "The committee resolved $n in private." : "Open notice $n.",
                          'post_date' => date('Y-m-d H:i:s', 1700000000 + $n * 200000)]);
    wp_insert_comment(['comment_post_ID' => $id, 'comment_content' => "Comment on $n", 'comment_author' => 'A reader', 'comment_approved' => $n % 2]);
}
