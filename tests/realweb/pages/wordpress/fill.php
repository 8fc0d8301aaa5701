<?php define('WP_INSTALLING', true); function wp_new_blog_notification() {}
require 'www/wp-load.php'; foreach (['upgrade', 'image', 'file', 'media'] as $part) require_once ABSPATH . "wp-admin/includes/$part.php";
wp_install('River Trust', 'editor', 'editor@river.example', true, '', 'unused password'); kses_remove_filters();
foreach (['show_avatars' => 0, 'posts_per_page' => 4, 'permalink_structure' => '/%postname%/', 'rewrite_rules' => ''] as $k => $v) update_option($k, $v);
wp_delete_post(1, true);
foreach (json_decode(file_get_contents('texts.json')) as $n => $text) {
    $id = wp_insert_post(['post_title' => "Bulletin $n of the trust", 'post_name' => "bulletin-$n", 'post_content' => $text, 'post_status' => 'publish',
                          'post_author' => 1, 'post_date' => date('Y-m-d H:i:s', 1700000000 + $n * 200000)]);
    if ($n > 119) for ($c = 0; $c < 3; $c++) wp_insert_comment(['comment_post_ID' => $id, 'comment_content' => "Comment $c on $n", 'comment_author' => 'A reader', 'comment_approved' => 1]);
}
$body = '';
foreach (['photo0.png', 'photo1.png', 'photo2.png'] as $f) $body .= wp_get_attachment_image(media_handle_sideload(['name' => $f, 'tmp_name' => $f]), 'large');
$body .= '[video src="' . wp_get_attachment_url(media_handle_sideload(['name' => 'speech.mp4', 'tmp_name' => 'speech.mp4'])) . '"]';
wp_insert_post(['post_title' => 'Open day', 'post_name' => 'open-day', 'post_content' => $body, 'post_status' => 'publish', 'post_author' => 1]);
